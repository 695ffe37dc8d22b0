import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join, posix, resolve, win32 } from 'node:path';

/** Users write `~` where no shell expands it: in config files, on Windows, and after `=`. */
export function expandTilde(path: string): string {
  return path.replace(/^~(?=$|[\\/])/, homedir);
}

/** The absolute path with links resolved, as far as it exists. */
export function canonicalPath(path: string): string {
  const absolute = resolve(path);
  try {
    return realpathSync.native(absolute);
  } catch {
    const parent = dirname(absolute);
    return parent === absolute ? absolute : join(canonicalPath(parent), basename(absolute));
  }
}

/** Equal for two canonical paths exactly when the platform takes them for the same folder. */
export function folderKey(path: string, platform: NodeJS.Platform = process.platform): string {
  const rules = platform === 'win32' ? win32 : posix;
  const key = rules.normalize(path + rules.sep);
  if (platform === 'darwin') return key.normalize('NFC').toLowerCase();
  return platform === 'win32' ? key.toLowerCase() : key;
}

/** Whether `path` is `folder` or lies in it, by whole segments. Both must be canonical. */
export function contains(folder: string, path: string, platform: NodeJS.Platform = process.platform): boolean {
  return folderKey(path, platform).startsWith(folderKey(folder, platform));
}

export function deepestContaining(
  folders: readonly string[],
  path: string,
  platform: NodeJS.Platform = process.platform,
): string | undefined {
  return folders.filter((folder) => contains(folder, path, platform)).sort((a, b) => b.length - a.length)[0];
}
