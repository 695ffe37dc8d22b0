#!/usr/bin/env node
import { createRequire } from 'node:module';
import { cacheFolder, stateHome } from '../platform/state-home';
import type * as Program from './program';

// dist/cli.js only picks a bundle, and loads each module as late as it can.

// AI tools start the bridge at every launch, and the hub starts the demo service through the launcher.
const OWN_BUNDLES = new Map([
  ['bridge', './bridge.js'],
  ['demo-server', './demo.js'],
]);

async function runCommand(args: string[]): Promise<void> {
  const home = stateHome();
  // The hub then loads on one core while the commands load on another.
  const warmThread =
    args[0] === 'serve' ? (await import('../control/launch/worker')).startWorker(__dirname, home) : undefined;
  const { CodeCache } = await import('../platform/code-cache');
  const bundles = new CodeCache(__dirname, cacheFolder(home));
  process.on('exit', () => bundles.save());
  // The bundle is built from that module.
  await (bundles.require('commands.js') as typeof Program).runProgram(args, warmThread);
}

const args = process.argv.slice(2);
const bundle = args.includes('--help') || args.includes('-h') ? undefined : OWN_BUNDLES.get(args[0] ?? '');
if (bundle) createRequire(__filename)(bundle);
else void runCommand(args);
