import { mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { writeFileSync } from 'atomically';
import { hasErrorCode, HubError, messageOf } from '../model/errors';

export function makePrivateFolder(folder: string): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
}

/** Undefined if the file does not exist. Any other failure throws, so that it is never taken for an empty file. */
export function readIfPresent(file: string): Buffer | undefined {
  try {
    return readFileSync(file);
  } catch (error) {
    if (hasErrorCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    throw new HubError('storage', `Cannot read ${file}: ${messageOf(error)}`, { cause: error });
  }
}

/** Replaces an owner-only file whole or not at all. `durable: false` skips the flush to disk, for what can be remade. */
export function writePrivateFile(file: string, data: string | Uint8Array, { durable = true } = {}): void {
  try {
    makePrivateFolder(dirname(file));
    writeFileSync(file, data, { mode: 0o600, fsync: durable, chown: false });
  } catch (error) {
    const message = `Cannot write ${file}, so it was left as it was: ${messageOf(error)}`;
    throw new HubError('storage', `${message}. Check the folder's permissions and free space.`, { cause: error });
  }
}
