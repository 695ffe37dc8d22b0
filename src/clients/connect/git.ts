import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import type { Variables } from '../../model/connection';
import { hasErrorCode } from '../../model/errors';

const NOT_TRACKED = '1';

/** The nearest folder above a canonical path that is a git work tree. */
export function workTreeOf(path: string): string | undefined {
  const folder = dirname(path);
  if (folder === path) return undefined;
  return existsSync(join(folder, '.git')) ? folder : workTreeOf(folder);
}

/** Undefined if the file lies in a work tree and git cannot say. */
export async function isTracked(file: string, variables: Variables): Promise<boolean | undefined> {
  if (!existsSync(file) || workTreeOf(file) === undefined) return false;
  // A repository's own config can name a program to run as its file monitor.
  const args = [
    '-c',
    'core.fsmonitor=false',
    '--literal-pathspecs',
    'ls-files',
    '--error-unmatch',
    '--',
    basename(file),
  ];
  const env = Object.fromEntries(Object.entries(variables).filter(([name]) => !name.startsWith('GIT_')));
  try {
    await promisify(execFile)('git', args, { cwd: dirname(file), env, timeout: 20_000, windowsHide: true });
    return true;
  } catch (error) {
    return hasErrorCode(error, NOT_TRACKED) ? false : undefined;
  }
}
