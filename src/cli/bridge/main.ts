import { statSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { stateHome } from '../../platform/state-home';
import { absolutePath } from '../paths';
import { runBridge } from './run';

const USAGE = 'Usage: patchbay bridge --agent NAME [--root DIR]';
const EXIT = { failed: 1, usage: 2 };

// Commander would slow the start. All that a bridge prints is JSON, so --json changes nothing.
const OPTIONS = {
  agent: { type: 'string' },
  root: { type: 'string', default: '.' },
  json: { type: 'boolean' },
  help: { type: 'boolean', short: 'h' },
} as const;

function main(): void {
  const { values, positionals } = parseArgs({ options: OPTIONS, allowPositionals: true });
  if (values.help) return console.log(USAGE);
  if (!values.agent || positionals.some((word) => word !== 'bridge')) throw new Error('Name the agent with --agent.');
  // A config's arguments pass through no shell, so a ~ or a variable may arrive as it was written.
  const root = absolutePath(values.root);
  if (!statSync(root, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`There is no folder ${root}.`);
  runBridge({ home: stateHome(), distFolder: __dirname, agent: values.agent, root }).catch((error: Error) =>
    fail(error.message, EXIT.failed),
  );
}

function fail(message: string, code: number): void {
  console.error(`patchbay: ${message}`);
  process.exitCode = code;
}

try {
  main();
} catch (error) {
  fail(`${error instanceof Error ? error.message : String(error)}\n${USAGE}`, EXIT.usage);
}
