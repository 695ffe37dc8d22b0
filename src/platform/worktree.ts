import { readFileSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { canonicalPath } from './folders';

export interface LinkedWorktree {
  folder: string;
  mainCheckout: string;
}

/** The linked git worktree that contains `path`, if the nearest checkout above it is one. */
export function linkedWorktree(path: string): LinkedWorktree | undefined {
  try {
    for (let folder = path; folder !== dirname(folder); folder = dirname(folder)) {
      const marker = statSync(join(folder, '.git'), { throwIfNoEntry: false });
      if (marker) return marker.isFile() ? followLink(folder) : undefined;
    }
  } catch {
    // A submodule, a pruned worktree or a folder that we may not read: none has a main checkout's scopes.
  }
  return undefined;
}

/** The same place in the main checkout, if `path` is in a linked worktree. */
export function inMainCheckout(path: string): string | undefined {
  const worktree = linkedWorktree(path);
  return worktree && join(worktree.mainCheckout, relative(worktree.folder, path));
}

function followLink(folder: string): LinkedWorktree | undefined {
  const marker = join(folder, '.git');
  const admin = readPointer(marker);
  // Any folder can hold a `.git` file. Only the repository's link back shows that the user made this worktree.
  if (readPointer(join(admin, 'gitdir')) !== marker) return undefined;
  const repository = dirname(dirname(admin));
  const isCheckout = basename(dirname(admin)) === 'worktrees' && basename(repository) === '.git';
  return isCheckout ? { folder, mainCheckout: dirname(repository) } : undefined;
}

function readPointer(file: string): string {
  const target = readFileSync(file, 'utf8').replace(/^gitdir:/, '');
  return canonicalPath(resolve(dirname(file), target.trim()));
}
