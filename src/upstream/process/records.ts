import { readdir, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { threadId } from 'node:worker_threads';
import { writePrivateFile } from '../../platform/files';
import type { ChildRecord } from './orphans';
import { bootId, linuxEntry } from './table';
import { HEARTBEAT_MS } from '../timings';

/**
 * A file for each running child, so that the next hub can end what a killed one left. Windows needs none: Node puts
 * children in a job that ends with their parent.
 */
export class ChildRecords {
  private readonly folder: string;
  private readonly pids = new Set<number>();
  private heartbeat: NodeJS.Timeout | undefined;

  constructor(home: string) {
    this.folder = join(home, 'processes');
  }

  get count(): number {
    return this.pids.size;
  }

  /** Throws if the record cannot be written, but counts the child all the same. */
  add(pid: number): void {
    this.pids.add(pid);
    if (process.platform === 'win32') return;
    this.heartbeat ??= setInterval(() => this.touch(), HEARTBEAT_MS).unref();
    const onLinux = process.platform === 'linux';
    const record: ChildRecord = {
      version: 1,
      boot: bootId(),
      pid,
      at: onLinux ? (linuxEntry(pid)?.born ?? 0) : Date.now(),
      written: Date.now(),
      owner: (onLinux && linuxEntry('thread-self')?.pid) || process.pid,
      thread: threadId,
    };
    writePrivateFile(this.fileOf(pid), JSON.stringify(record), { durable: false });
  }

  async remove(pid: number): Promise<void> {
    this.pids.delete(pid);
    if (this.pids.size === 0) {
      clearInterval(this.heartbeat);
      this.heartbeat = undefined;
    }
    // A record that stays does no harm: the next hub finds its process gone.
    await rm(this.fileOf(pid), { force: true }).catch(() => {});
  }

  async reapOrphans(): Promise<void> {
    const names = (await readdir(this.folder).catch(() => [])).filter((name) => name.endsWith('.json'));
    if (names.length === 0) return;
    const { endOrphans } = await import('./orphans');
    const settled = await endOrphans(names.map((name) => join(this.folder, name)));
    // A child of our own may have got one of those pids meanwhile.
    const own = new Set([...this.pids].map((pid) => this.fileOf(pid)));
    await Promise.allSettled(settled.filter((file) => !own.has(file)).map((file) => rm(file)));
  }

  private touch(): void {
    const now = new Date();
    void Promise.allSettled([...this.pids].map((pid) => utimes(this.fileOf(pid), now, now)));
  }

  private fileOf(pid: number): string {
    return join(this.folder, `${pid}.json`);
  }
}
