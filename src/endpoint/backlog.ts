import type { Writable } from 'node:stream';
import { LIMITS } from '../model/limits';
import { byteLength, type Frame } from './frame';

/** What may wait, unread, in all streams together. */
const MAX_BACKLOG = 4 * LIMITS.messageBytes;
/** How much is written between two counts. */
const COUNT_EVERY = 8 * 1024 * 1024;
/** What Node keeps for a waiting write beside its bytes, which is most of what a small message costs. */
const MESSAGE_OVERHEAD = 1024;

/** Keeps clients that stop reading from filling the hub's memory: past a budget, the furthest behind is cut off. */
export class Backlog {
  /** For each stream, the messages that were written since it last kept up. */
  private readonly unread = new Map<Writable, number>();
  private written = 0;

  /** Call after each write. */
  note(stream: Writable, frame: Frame): void {
    if (stream.writableLength === 0) return;
    const count = this.unread.get(stream);
    if (count === undefined) stream.once('close', () => this.unread.delete(stream));
    this.unread.set(stream, stream.writableNeedDrain ? (count ?? 0) + 1 : 0);
    if (stream.writableNeedDrain && !count) {
      stream.once('drain', () => this.unread.has(stream) && this.unread.set(stream, 0));
    }
    this.written += byteLength(frame) + MESSAGE_OVERHEAD;
    if (this.written >= COUNT_EVERY) this.enforce();
  }

  private enforce(): void {
    this.written = 0;
    const behind = [...this.unread]
      .map(([stream, count]) => ({ stream, size: stream.writableLength + count * MESSAGE_OVERHEAD }))
      .sort((a, b) => b.size - a.size);
    let total = behind.reduce((sum, { size }) => sum + size, 0);
    for (const { stream, size } of behind) {
      if (total <= MAX_BACKLOG) return;
      total -= size;
      stream.destroy();
    }
  }
}
