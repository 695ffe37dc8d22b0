#!/usr/bin/env node
import { createRequire } from 'node:module';
import type { Worker } from 'node:worker_threads';
import { cacheFolder, stateHome } from '../platform/state-home';
import type * as Entry from './serve-only';

// dist/cli.js only picks a bundle, and loads each module as late as it can.

async function runCached(bundle: string, args: string[], warmThread?: Worker): Promise<void> {
  const { CodeCache } = await import('../platform/code-cache');
  const bundles = new CodeCache(__dirname, cacheFolder(stateHome()));
  process.on('exit', () => bundles.save());
  // Both bundles of commands export that function.
  await (bundles.require(bundle) as typeof Entry).run(args, warmThread);
}

async function serve(args: string[]): Promise<void> {
  // The hub then loads on one core while its command loads on another.
  const { startWorker } = await import('../control/launch/worker');
  await runCached('serve.js', args, startWorker(__dirname, stateHome()));
}

const args = process.argv.slice(2);
const command = args.includes('--help') || args.includes('-h') ? 'help' : args[0];
// AI tools start the bridge at every launch, and the hub starts the demo service through the launcher.
if (command === 'bridge') createRequire(__filename)('./bridge.js');
else if (command === 'demo-server') createRequire(__filename)('./demo.js');
else if (command === 'serve') void serve(args);
else void runCached('commands.js', args);
