import {
  closeSync,
  fstatSync,
  openSync,
  readdirSync,
  readSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { hasErrorCode, HubError, messageOf, type Problem } from '../model/errors';
import { makePrivateFolder } from '../platform/files';

/** Part of each file's name, so that every line of a file is a record. */
const FORMAT = 1;
const FILE_NAME = /^(\d+)\.v(\d+)\.jsonl$/;
const MAX_FILE_BYTES = 16 * 1024 * 1024;
/** Rotation gives up one file at a time, so at least this share of the cap stays. */
const FILES_PER_CAP = 8;
export const NEWLINE = 0x0a;

export interface AuditFile {
  path: string;
  number: number;
}

/** Oldest first. Files in another format are neither read nor removed. */
export function auditFiles(home: string): AuditFile[] {
  return listFolder(home).filter(({ format }) => format === FORMAT);
}

/** The writing end of `audit/`. It holds no file open, so the user may move or delete them at any time. */
export class AuditWriter {
  readonly folder: string;
  private current: AuditFile | undefined;
  private cap = 0;

  constructor(private readonly home: string) {
    this.folder = auditFolder(home);
  }

  /** What earlier hubs left that the user should know of. */
  inspect(): Problem | undefined {
    try {
      const files = listFolder(this.home);
      const newer = files.find(({ format }) => format > FORMAT);
      if (newer) {
        return { file: newer.path, message: 'A newer Patchbay wrote this audit file. Update Patchbay to read it.' };
      }
      const file = files.at(-1)?.path;
      if (!file || !withFile(file, 'r', (fd) => endsTorn(fd, fstatSync(fd).size))) return undefined;
      const message = 'The last line of the audit log was torn by a crash or a full disk, and is skipped.';
      return { file, message: `${message} The other records are intact.` };
    } catch (error) {
      return { file: this.folder, message: messageOf(error) };
    }
  }

  /** Appends lines, and takes from `lines` those that reached the disk, also when it throws. */
  write(lines: string[], cap: number): void {
    const fileBytes = Math.min(cap / FILES_PER_CAP, MAX_FILE_BYTES);
    makePrivateFolder(this.folder);
    let file = this.current ?? auditFiles(this.home).at(-1) ?? this.fileNumbered(1);
    let tidy = cap === this.cap;
    while (lines.length > 0) {
      const count = withFile(file.path, 'a+', (fd) => appendFitting(fd, file.path, lines, fileBytes));
      lines.splice(0, count);
      if (lines.length === 0) break;
      file = this.fileNumbered(file.number + 1);
      this.current = file;
      this.removeOldest(file, cap - fileBytes);
      tidy = false;
    }
    if (!tidy) this.removeOldest(file, cap - Math.max(fileBytes, sizeOf(file)));
    this.current = file;
    this.cap = cap;
  }

  private removeOldest(current: AuditFile, keepBytes: number): void {
    let total = 0;
    for (const file of auditFiles(this.home).reverse()) {
      if (file.number >= current.number) continue;
      total += sizeOf(file);
      if (total > keepBytes) rmSync(file.path, { force: true });
    }
  }

  private fileNumbered(number: number): AuditFile {
    return { number, path: join(this.folder, `${String(number).padStart(6, '0')}.v${FORMAT}.jsonl`) };
  }
}

/** Gives the number of lines that fitted. An empty file takes at least one. */
function appendFitting(fd: number, path: string, lines: string[], fileBytes: number): number {
  const { size } = fstatSync(fd);
  const mend = endsTorn(fd, size) ? '\n' : '';
  let end = size + mend.length;
  const overflow = lines.findIndex((line) => (end += Buffer.byteLength(line) + 1) > fileBytes);
  const count = overflow === -1 ? lines.length : Math.max(overflow, size === 0 ? 1 : 0);
  if (count === 0) return 0;
  try {
    writeFileSync(fd, `${mend}${lines.slice(0, count).join('\n')}\n`);
  } catch (error) {
    // The lines will be written again, so the part that fitted must go. Windows cannot truncate through `fd`.
    truncateSync(path, size);
    throw error;
  }
  return count;
}

function endsTorn(fd: number, size: number): boolean {
  const last = Buffer.alloc(1);
  return size > 0 && readSync(fd, last, 0, 1, size - 1) === 1 && last[0] !== NEWLINE;
}

function withFile<Result>(path: string, flags: string, use: (fd: number) => Result): Result {
  const fd = openSync(path, flags, 0o600);
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

function sizeOf({ path }: AuditFile): number {
  return statSync(path, { throwIfNoEntry: false })?.size ?? 0;
}

function auditFolder(home: string): string {
  return join(home, 'audit');
}

function listFolder(home: string): (AuditFile & { format: number })[] {
  const folder = auditFolder(home);
  try {
    return readdirSync(folder)
      .flatMap((name) => {
        const match = FILE_NAME.exec(name);
        return match ? [{ path: join(folder, name), number: Number(match[1]), format: Number(match[2]) }] : [];
      })
      .sort((a, b) => a.number - b.number);
  } catch (error) {
    if (hasErrorCode(error, 'ENOENT')) return [];
    const message = `Cannot read the audit log in ${folder}: ${messageOf(error)}. Check the folder's permissions.`;
    throw new HubError('storage', message, { cause: error });
  }
}
