import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { readLine, verifyHub, writeLine, type Hello, type HubIdentity, type Notice } from './handshake';
import { causeOfDeath } from './hub-log';
import type { Report } from './launch/orders';
import type { Restarts } from './restarts';
import { connectTo, latestGeneration, readSeat, runFolder, type Seat } from './seat';

const POLL_MS = 25;
const SLOW_MS = 5000;
const MAX_NOTICE_BYTES = 64 * 1024;

export interface Attachment {
  /** Paused, with the handshake read. */
  socket: Socket;
  hub: HubIdentity;
  /** Whether the hub will give way to this client once it is not busy. */
  willYield: boolean;
}

export interface AttachOptions {
  home: string;
  hello: Hello;
  restarts: Restarts;
  startHub: () => Promise<Report>;
  /** Told why, when a hub is there but does not answer. The wait goes on. */
  onSlow: (reason: string) => void;
  signal: AbortSignal;
}

/** The hub turned this client down, and asking again will not help. */
export class Refusal extends Error {}

/** Connects to the hub, starting one if there is none. Throws if that one fails, or dies before it answers. */
export async function attach(options: AttachOptions): Promise<Attachment> {
  const { home, hello, restarts, signal } = options;
  let won = false;
  let emptySince: number | undefined;
  for (;;) {
    signal.throwIfAborted();
    const seat = await readSeat(home, await latestGeneration(home));
    const socket = seat && (await connectTo(seat));
    if (seat && socket) {
      const notice = await greet(socket, seat, options);
      if (notice?.notice === 'welcome') return { socket, hub: notice.hub, willYield: notice.willYield };
      socket.destroy();
      if (notice?.notice === 'refused') throw new Refusal(notice.message);
      if (notice) restarts.hubGone(hello.candidate.host, notice);
      emptySince = undefined;
    } else if (won && seat) {
      won = false;
      const cause = await causeOfDeath(home, seat);
      if (cause) throw new Error(cause);
    } else if ((emptySince ??= performance.now()) + restarts.waitMs <= performance.now()) {
      signal.throwIfAborted();
      const report = await options.startHub();
      if (report.outcome === 'failed') throw new Error(report.message);
      won = report.outcome === 'won';
      continue;
    }
    await sleep(POLL_MS, undefined, { signal });
  }
}

async function greet(socket: Socket, seat: Seat, options: AttachOptions): Promise<Notice | undefined> {
  const { home, hello, onSlow, signal } = options;
  const giveUp = (): void => void socket.destroy();
  const reason = `The hub (process ${seat.pid}) is running but does not answer. If it is suspended, resume or end it.`;
  const slow = setTimeout(onSlow, SLOW_MS, reason);
  signal.addEventListener('abort', giveUp);
  try {
    if (signal.aborted) return undefined;
    const verdict = await verifyHub(socket, seat.key);
    if (verdict === 'gone') return undefined;
    if (verdict === 'impostor') {
      const message = `Another program listens at ${seat.address}, where the hub was. Delete ${runFolder(home)}.`;
      return { notice: 'refused', message };
    }
    writeLine(socket, hello);
    // No schema, as the bridge must start without zod. The hub has just proved itself.
    return (await readLine(socket, MAX_NOTICE_BYTES)) as Notice | undefined;
  } finally {
    clearTimeout(slow);
    signal.removeEventListener('abort', giveUp);
  }
}
