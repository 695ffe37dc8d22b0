import type { Writable } from 'node:stream';
import { stringifyRelayed } from '../platform/long-integers';

/** One message's JSON. In pieces, it is written without being joined or encoded again. */
export type Frame = string | readonly Buffer[];

/** Above this, measuring a string and then writing it costs more than encoding it once. */
const LARGE = 64 * 1024;

export function toFrame(message: object): Frame {
  const text = stringifyRelayed(message);
  return text.length > LARGE ? [Buffer.from(text)] : text;
}

export function byteLength(frame: Frame): number {
  return typeof frame === 'string' ? Buffer.byteLength(frame) : frame.reduce((sum, { length }) => sum + length, 0);
}

/** Writes a frame, and what its transport puts around it, in one system call. */
export function writeFrame(stream: Writable, frame: Frame, before = '', after = ''): void {
  if (typeof frame === 'string') return void stream.write(before + frame + after);
  stream.cork();
  for (const piece of [before, ...frame, after]) if (piece.length > 0) stream.write(piece);
  stream.uncork();
}
