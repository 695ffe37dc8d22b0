// Runs the one editor suite in desktop VS Code or, where that cannot be downloaded or shown, in code-server.
import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { runTests } from '@vscode/test-electron';
import { buildSync } from 'esbuild';
import { scratchFolder } from '../../support/scratch-home';
import { startEditor } from '../support/editor';
import { ROOT } from '../support/install';

const DESKTOP_RELEASES = 'https://update.code.visualstudio.com/api/releases/stable';

async function whyNotDesktop() {
  if (process.platform === 'linux' && !process.env.DISPLAY && !process.env.WAYLAND_DISPLAY) {
    return 'there is no display';
  }
  const response = await fetch(DESKTOP_RELEASES, { signal: AbortSignal.timeout(3000) }).catch(() => undefined);
  return response?.ok ? undefined : 'it cannot be downloaded';
}

function bundleSuite() {
  const outfile = join(scratchFolder('suite'), 'index.js');
  const mocha = require.resolve('mocha');
  const entryPoints = [join(__dirname, 'index.ts')];
  buildSync({ entryPoints, outfile, bundle: true, platform: 'node', alias: { mocha }, external: ['vscode', mocha] });
  return outfile;
}

function inDesktop(suite: string) {
  const folder = join(process.env.HOME!, 'project');
  mkdirSync(folder);
  return runTests({
    cachePath: join(ROOT, '.cache/vscode'),
    extensionDevelopmentPath: ROOT,
    extensionTestsPath: suite,
    extensionTestsEnv: { PATCHBAY_PORT: '0' },
    launchArgs: [folder, '--disable-extensions', '--disable-telemetry', `--user-data-dir=${scratchFolder('data')}`],
  });
}

async function inCodeServer(suite: string) {
  const editor = await startEditor();
  try {
    const page = await editor.context.newPage();
    const exited = new Promise<number>((resolve, reject) => {
      page.exposeFunction('codeAutomationExit', resolve).catch(reject);
      setTimeout(() => reject(new Error('The editor suite did not end.')), 300_000).unref();
    });
    // The workbench's own chatter comes the same way. Mocha's lines are the indented ones.
    await page.exposeFunction('codeAutomationLog', (type, args) => {
      if (type === 'error' || /^(\s|$)/.test(args[0] ?? '')) console.log(...args);
    });
    const remote = (path: string) => `vscode-remote://${editor.authority}${path}`;
    const payload = JSON.stringify([
      ['extensionDevelopmentPath', remote(ROOT)],
      ['extensionTestsPath', remote(suite)],
    ]);
    const query = new URLSearchParams({ folder: editor.project('project'), payload });
    await page.goto(`http://${editor.authority}/?${query.toString()}`);
    return await exited;
  } finally {
    await editor.close();
  }
}

async function main() {
  execFileSync(process.execPath, ['scripts/build.mjs'], { cwd: ROOT });
  const obstacle = await whyNotDesktop();
  console.log(obstacle ? `Using code-server, not desktop VS Code, as ${obstacle}.` : 'Using desktop VS Code.');
  process.exitCode = await (obstacle ? inCodeServer : inDesktop)(bundleSuite());
}

void main();
