import { randomBytes } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { hasErrorCode, HubError, messageOf } from '../../model/errors';
import { canonicalPath } from '../../platform/folders';
import { readConfigText } from '../config/document';

const ATTEMPTS = 100;
/** How long a write that the tool began before ours may take to land. */
const SETTLE_MS = 100;
/** Claude Code takes a lock of this age for a dead process's. */
const STALE_LOCK_MS = 10_000;

/** Undefined stands for no file. It must give its own result back unchanged. */
type Transform = (text: string | undefined) => Promise<string | undefined>;

/** Where a write to `file` lands, even through a link to a file that is not there yet. */
export function realFile(file: string): string {
  const canonical = canonicalPath(file);
  try {
    return canonicalPath(resolve(dirname(canonical), fs.readlinkSync(canonical)));
  } catch {
    return canonical;
  }
}

/**
 * Changes a file that belongs to another program, which may be writing it too. The change goes in only if the file is
 * still as it was read, and is made again if that program's write lands just after.
 */
export async function rewriteFile(file: string, transform: Transform, { locks = false } = {}): Promise<void> {
  const target = realFile(file);
  let onDisk = await readConfigText(target);
  let basis = onDisk;
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    const outcome = await transform(basis).then(
      (text) => ({ text }),
      (error: unknown) => ({ error }),
    );
    // A file that is broken or empty may only be half written.
    if ('error' in outcome || basis === '') {
      await sleep(SETTLE_MS);
      const later = await readConfigText(target);
      if (later !== onDisk) {
        basis = onDisk = later;
        continue;
      }
      if ('error' in outcome) throw outcome.error;
    }
    if (outcome.text === onDisk) return;

    const swap = await swapIn(target, onDisk, outcome.text, locks ? `${file}.lock` : undefined);
    onDisk = await readConfigText(target);
    if (swap.done && swap.stray === undefined && onDisk === outcome.text) return;
    basis = swap.stray ?? onDisk;
  }
  throw new HubError('conflict', `${file} keeps changing. Close the program that writes it, and try again.`);
}

/** `stray` is what the other program wrote to the old file, through a handle that it had open during the swap. */
async function swapIn(
  target: string,
  expected: string | undefined,
  text: string | undefined,
  lock: string | undefined,
): Promise<{ done: boolean; stray?: string }> {
  const draft = `${target}.${randomBytes(4).toString('hex')}.tmp`;
  let old: number | undefined;
  try {
    const stats = fs.statSync(target, { throwIfNoEntry: false });
    // A new file would part it from its other names.
    const inPlace = stats !== undefined && stats.nlink > 1;
    if (text !== undefined && !inPlace) await writeDraft(draft, text, stats);
    // Windows cannot replace a file that is open, so there a write to the old one cannot go astray.
    if (stats && !inPlace && process.platform !== 'win32') old = fs.openSync(target, 'r');

    const done = whileLocked(lock, () => {
      if (!holds(target, expected)) return false;
      if (text === undefined) fs.rmSync(target);
      else if (inPlace) fs.writeFileSync(target, text, { flush: true });
      else fs.renameSync(draft, target);
      return true;
    });
    if (!done) {
      await sleep(Math.random() * SETTLE_MS);
      return { done };
    }
    await sleep(SETTLE_MS);
    const left = old === undefined ? expected : (await promisify(fs.readFile)(old)).toString();
    return { done, ...(left !== expected && { stray: left }) };
  } catch (error) {
    const message = `Cannot write ${target}, so it was left as it was: ${messageOf(error)}`;
    throw new HubError('storage', `${message}. Check its permissions and the free space.`, { cause: error });
  } finally {
    if (old !== undefined) fs.closeSync(old);
    if (fs.existsSync(draft)) fs.rmSync(draft);
  }
}

async function writeDraft(draft: string, text: string, original: fs.Stats | undefined): Promise<void> {
  fs.mkdirSync(dirname(draft), { recursive: true });
  await fs.promises.writeFile(draft, text, { mode: 0o600, flag: 'wx', flush: true });
  if (!original) return;
  const { uid, gid } = fs.statSync(draft);
  if (uid !== original.uid || gid !== original.gid) fs.chownSync(draft, original.uid, original.gid);
  fs.chmodSync(draft, original.mode);
}

/** The last thing that this does is a `stat`, to leave the least time for a write to slip in after it. */
function holds(target: string, expected: string | undefined): boolean {
  const version = (): string | undefined => {
    const stats = fs.statSync(target, { bigint: true, throwIfNoEntry: false });
    return stats && `${stats.ino} ${stats.size} ${stats.mtimeNs}`;
  };
  const before = version();
  if (before === undefined) return expected === undefined;
  return fs.readFileSync(target).toString() === expected && version() === before;
}

/** False if the tool holds its lock. */
function whileLocked(lock: string | undefined, action: () => boolean): boolean {
  if (lock === undefined) return action();
  try {
    fs.mkdirSync(lock);
  } catch (error) {
    if (!hasErrorCode(error, 'EEXIST')) return action();
    const takenAt = fs.statSync(lock, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    return Date.now() - takenAt > STALE_LOCK_MS && action();
  }
  try {
    return action();
  } finally {
    fs.rmdirSync(lock);
  }
}
