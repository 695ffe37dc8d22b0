import { readFile, stat } from 'node:fs/promises';
import { threadId } from 'node:worker_threads';
import { z } from 'zod';
import { HEARTBEAT_MS } from '../timings';
import { bootId, linuxEntry, processTable, type ProcessEntry } from './table';
import { endTree } from './tree';

const recordSchema = z.object({
  version: z.literal(1),
  boot: z.string(),
  pid: z.int(),
  /** A moment, on the process table's clock, at which `pid` was the child's. Whoever reuses it is born later. */
  at: z.number(),
  /** The same moment by the wall clock. The file's own time says when the child was last seen. */
  written: z.number(),
  /** On Linux the hub's thread, which may end while its process lives on. Elsewhere the process. */
  owner: z.int(),
  thread: z.int(),
});
export type ChildRecord = z.infer<typeof recordSchema>;

/** Ends the recorded children whose hub is gone. Gives the files that are of no more use. */
export async function endOrphans(files: string[]): Promise<string[]> {
  const table = await processTable();
  const settle = async (file: string): Promise<string[]> => {
    const record = recordSchema.parse(JSON.parse(await readFile(file, 'utf8')));
    if (record.boot !== bootId()) return [file];
    if (ownerLives(record, table)) return [];
    if (isOrphaned(record, (await stat(file)).mtimeMs, table)) await endTree(record.pid);
    return [file];
  };
  // A power cut can leave a record empty. Kept, it would make every later launch read the process table.
  const outcomes = files.map((file) =>
    settle(file).catch((error: unknown) => (error instanceof SyntaxError ? [file] : [])),
  );
  return (await Promise.all(outcomes)).flat();
}

function ownerLives({ owner, thread, at }: ChildRecord, table: readonly ProcessEntry[]): boolean {
  // A process runs one hub at a time, so a worker that has a successor is gone.
  if (owner === process.pid && thread !== 0 && thread !== threadId) return false;
  const entry = process.platform === 'linux' ? linuxEntry(owner) : table.find(({ pid }) => pid === owner);
  return entry !== undefined && entry.born <= at;
}

/** Whether the group that bears the record's pid is still the child's, and not a stranger's. */
export function isOrphaned(
  { pid, at, written }: ChildRecord,
  lastSeen: number,
  table: readonly ProcessEntry[],
): boolean {
  const holder = table.find((entry) => entry.pid === pid);
  if (holder) return holder.born <= at && holder.group === pid;
  // The leader has gone. A pid is not reused while its group has members, so one from the hub's lifetime vouches.
  const latest = at + (lastSeen - written) + HEARTBEAT_MS;
  return table.some(({ group, born }) => group === pid && born >= at - HEARTBEAT_MS && born <= latest);
}
