import { readdirSync, readFileSync } from 'node:fs';
import { promisify } from 'node:util';
import { readIfPresent } from '../../platform/files';

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** When it started, in milliseconds: since boot on Linux, since the epoch elsewhere. */
  born: number;
}

// The kernel reports times to programs in hundredths of a second, whatever its own tick is.
const MS_PER_TICK = 10;

let reading: Promise<ProcessEntry[]> | undefined;

/** The live processes on Linux or macOS, or none if they cannot be listed. Those who ask together share one reading. */
export function processTable(): Promise<ProcessEntry[]> {
  return (reading ??= readTable()
    .catch(() => [])
    .finally(() => (reading = undefined)));
}

async function readTable(): Promise<ProcessEntry[]> {
  if (process.platform === 'linux') {
    return readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) ? (linuxEntry(name) ?? []) : []));
  }
  const { execFile } = await import('node:child_process');
  const { stdout } = await promisify(execFile)('/bin/ps', ['-A', '-o', 'pid=,ppid=,pgid=,stat=,lstart='], {
    env: { LC_ALL: 'C', TZ: 'UTC' },
    timeout: 1000,
  });
  return parsePs(stdout);
}

/** `name` is a process or thread id, or `thread-self`. */
export function linuxEntry(name: number | string): ProcessEntry | undefined {
  try {
    return parseStat(readFileSync(`/proc/${name}/stat`, 'latin1'));
  } catch {
    return undefined;
  }
}

/** Linux counts start times from boot, so they mean nothing after the next one. */
export function bootId(): string {
  return process.platform === 'linux' ? String(readIfPresent('/proc/sys/kernel/random/boot_id')).trim() : '';
}

/** Undefined for a zombie. The program's name, in brackets, may hold anything. */
export function parseStat(stat: string): ProcessEntry | undefined {
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (fields[0] === 'Z') return undefined;
  const born = Number(fields[19]) * MS_PER_TICK;
  return { pid: Number.parseInt(stat), parent: Number(fields[1]), group: Number(fields[2]), born };
}

export function parsePs(output: string): ProcessEntry[] {
  return [...output.matchAll(/^\s*(\d+)\s+(\d+)\s+(\d+)\s+[^Z\s]\S*\s+(.+)$/gm)].map(
    ([, pid, parent, group, start]) => ({
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      born: Date.parse(`${start} UTC`),
    }),
  );
}
