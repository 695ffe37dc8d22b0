import type { Socket } from 'node:net';
import type { Answer, ControlConnection, EventName, EventOf } from '../model/control/contract';
import type { HostKind } from '../model/control/hub';
import { HubError, messageOf, UNCOMPILED } from '../model/errors';
import { LIMITS } from '../model/limits';
import { Emitter } from '../platform/emitter';
import { lineSplitter } from '../platform/lines';
import { parseRelayedJson } from '../platform/relayed-json';
import { interruption, MAX_REPLY_BYTES } from './client';
import { clientFrameSchema, type ClientFrame, type HubFrame } from './frames';

/** A peer that leaves this much unread, beside one large frame, is hung up on. Its link attaches again once it runs. */
const MAX_UNREAD_BYTES = LIMITS.messageBytes;

/** The hub's end of one window's or command's connection. */
export class ServedConnection implements ControlConnection {
  readonly closed: AbortSignal;
  readonly left = new Emitter();
  readonly hostChanged = new Emitter<HostKind>();

  private readonly running = new Map<number, { method: string; abort: AbortController }>();
  private readonly closing = new AbortController();
  private accepting = true;
  private largestUnread = 0;

  constructor(
    private readonly socket: Socket,
    private readonly dispatch: Answer,
    private readonly onFault: (error: unknown) => void,
  ) {
    this.closed = this.closing.signal;
    const onLine = (line: string): void => {
      const frame = decodeFrame(line);
      if (frame) this.receive(frame);
      else socket.destroy();
    };
    socket.on(
      'data',
      lineSplitter(onLine, () => socket.destroy()),
    );
    socket.on('drain', () => socket.resume()).on('close', () => this.abort());
  }

  get idle(): boolean {
    return this.running.size === 0;
  }

  emit<Name extends EventName>(event: Name, data: EventOf<Name>): void {
    this.write(encodeFrame({ event, data }));
  }

  /** Later calls get no answer, which tells the client to put them to the next hub. */
  stopAccepting(): void {
    this.accepting = false;
  }

  /** Answers and cancels the calls that still run. */
  interrupt(): void {
    for (const [id, { method }] of this.running) this.write(this.failure(id, interruption(method)));
    this.abort();
  }

  private abort(): void {
    this.accepting = false;
    for (const { abort } of this.running.values()) abort.abort();
    this.closing.abort();
  }

  private receive(frame: ClientFrame): void {
    if ('cancel' in frame) this.running.get(frame.cancel)?.abort.abort();
    else if ('host' in frame) this.hostChanged.emit(frame.host);
    else if ('method' in frame) void this.answer(frame.id, frame.method, frame.input);
    else {
      this.abort();
      this.left.emit();
    }
  }

  private async answer(id: number, method: string, input: unknown): Promise<void> {
    if (!this.accepting) return;
    const abort = new AbortController();
    this.running.set(id, { method, abort });
    let reply: string;
    try {
      const output = await this.dispatch(method, input, { connection: this, signal: abort.signal });
      reply = encodeFrame({ id, output });
      if (Buffer.byteLength(reply) > MAX_REPLY_BYTES) {
        throw new HubError('limited', `The answer to ${method} is larger than 256 MiB. Ask for less.`);
      }
    } catch (error) {
      reply = abort.signal.aborted ? '' : this.failure(id, error);
    }
    this.running.delete(id);
    if (!abort.signal.aborted) this.write(reply);
  }

  private failure(id: number, error: unknown): string {
    if (error instanceof HubError) return encodeFrame({ id, error: { code: error.code, message: error.message } });
    this.onFault(error);
    return encodeFrame({ id, error: { code: 'unavailable', message: `The hub failed: ${messageOf(error)}` } });
  }

  private write(line: string): void {
    if (!this.socket.writable) return;
    const unread = this.socket.writableLength;
    this.largestUnread = Math.max(Math.min(this.largestUnread, unread), line.length);
    if (unread - this.largestUnread > MAX_UNREAD_BYTES) this.socket.destroy();
    // A peer that reads no answers gets to ask no more.
    else if (!this.socket.write(line)) this.socket.pause();
  }
}

function encodeFrame(frame: HubFrame): string {
  return `${JSON.stringify(frame)}\n`;
}

function decodeFrame(line: string): ClientFrame | undefined {
  try {
    return clientFrameSchema.parse(parseRelayedJson(line), UNCOMPILED);
  } catch {
    return undefined;
  }
}
