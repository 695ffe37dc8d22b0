import { homedir } from 'node:os';
import { join, resolve } from 'node:path';

/** The state folder. Each part keeps its own files in it; docs/reference.md lists them. */
export function stateHome(variables: NodeJS.ProcessEnv = process.env): string {
  return resolve(variables.PATCHBAY_HOME || join(homedir(), '.patchbay'));
}

/** Holds only what can be made again. */
export function cacheFolder(home: string): string {
  return join(home, 'cache');
}
