import type { Worker } from 'node:worker_threads';
import { addServeCommand } from './commands/serve';
import { runProgram } from './program';

// The entry of dist/serve.js. The other commands' schemas would slow the hub's launch, and stay in memory beside it.

export function run(args: string[], warmThread?: Worker): Promise<never> {
  return runProgram({ 'The hub:': [addServeCommand] }, args, warmThread);
}
