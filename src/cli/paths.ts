import { homedir } from 'node:os';
import { resolve } from 'node:path';

/** Also expands the `~` that Windows' shells, and all shells after `=`, leave alone. */
export function absolutePath(path: string): string {
  return resolve(path.replace(/^~(?=$|[\\/])/, homedir));
}
