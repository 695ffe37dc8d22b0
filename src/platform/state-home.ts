import { join, resolve } from 'node:path';
import { expandTilde } from './folders';

/** The state folder. Each part keeps its own files in it; docs/reference.md lists them. */
export function stateHome(variables: NodeJS.ProcessEnv = process.env): string {
  return resolve(expandTilde(variables.PATCHBAY_HOME || '~/.patchbay'));
}

/** Holds only what can be made again. */
export function cacheFolder(home: string): string {
  return join(home, 'cache');
}
