import type { Socket } from 'node:net';
import type { ControlClient, EventName, EventOf, InputOf, MethodName, OutputOf } from '../model/control/contract';
import { HubError } from '../model/errors';
import { LIMITS } from '../model/limits';
import { nestsTooDeep } from '../platform/json';
import { lineSplitter } from '../platform/lines';
import { stringifyRelayed } from '../platform/long-integers';
import type { ClientFrame, HubFrame } from './frames';
import { writeLine, type Notice } from './handshake';

/** Leaves room around the largest MCP message, and for long lists. */
export const MAX_REPLY_BYTES = 4 * LIMITS.messageBytes;

/** Calls that change nothing, and so may be asked again of the next hub. */
const REPEATABLE: ReadonlySet<MethodName> = new Set<MethodName>([
  'hub.status',
  'settings.get',
  'service.list',
  'service.get',
  'tool.list',
  'tool.grid',
  'tool.changes',
  'approval.list',
  'agent.list',
  'session.list',
  'secret.list',
  'client.list',
  'audit.query',
  'audit.statistics',
  'traffic.recent',
]);

interface Call {
  name: MethodName;
  line: string;
  /** Spent by one repeat, in case it is this call that brings hubs down. */
  repeatable: boolean;
  settle(outcome: { output?: unknown } | HubError): void;
}

/** The calling end of the control API. It outlives its sockets: calls wait for the next one, and listeners stay. */
export class SocketClient implements ControlClient {
  private readonly calls = new Map<number, Call>();
  private readonly listeners = new Set<(name: string, data: unknown) => void>();
  private socket: Socket | undefined;
  private nextId = 1;

  call<Name extends MethodName>(name: Name, input: InputOf<Name>, signal?: AbortSignal): Promise<OutputOf<Name>> {
    return new Promise((resolve, reject) => {
      const id = this.nextId++;
      const line = encodeCall({ id, method: name, input });
      const cancel = (): void => {
        this.send({ cancel: id });
        settle(new HubError('cancelled', 'The call was cancelled.'));
      };
      const settle: Call['settle'] = (outcome) => {
        this.calls.delete(id);
        signal?.removeEventListener('abort', cancel);
        if (outcome instanceof HubError) reject(outcome);
        // The hub's handlers are typed by the same contract.
        else resolve(outcome.output as OutputOf<Name>);
      };
      if (signal?.aborted) return cancel();
      signal?.addEventListener('abort', cancel);
      this.calls.set(id, { name, line, repeatable: REPEATABLE.has(name), settle });
      this.socket?.write(line);
    });
  }

  on<Name extends EventName>(name: Name, listener: (event: EventOf<Name>) => void): () => void {
    const filtered = (event: string, data: unknown): void => {
      // The hub's events are typed by the same contract.
      if (event === name) listener(data as EventOf<Name>);
    };
    this.listeners.add(filtered);
    return () => void this.listeners.delete(filtered);
  }

  send(frame: ClientFrame): void {
    if (this.socket) writeLine(this.socket, frame);
  }

  /**
   * Talks over `socket` until it closes, and gives the hub's parting notice if it sent one. The calls that waited go
   * out after those that `onReady` makes, so that a window announces itself first.
   */
  use(socket: Socket, onReady: () => void): Promise<Notice | undefined> {
    let farewell: Notice | undefined;
    const onLine = (line: string): void => {
      // No schema, as a window must start without zod. The hub has proved itself.
      const frame = JSON.parse(line) as HubFrame;
      if (!('notice' in frame)) this.receive(frame);
      else if (frame.notice === 'leaving') farewell = frame;
    };
    const closed = new Promise<Notice | undefined>((resolve) => {
      socket.once('close', () => {
        this.socket = undefined;
        if (!farewell) this.interrupt();
        resolve(farewell);
      });
    });
    const waiting = [...this.calls];
    this.socket = socket;
    onReady();
    for (const [id, { line }] of waiting) if (this.calls.has(id)) socket.write(line);
    socket.on(
      'data',
      lineSplitter(onLine, () => socket.destroy(), MAX_REPLY_BYTES),
    );
    socket.resume();
    return closed;
  }

  rejectAll(error: HubError): void {
    for (const call of this.calls.values()) call.settle(error);
  }

  private receive(frame: Exclude<HubFrame, { notice: string }>): void {
    if ('event' in frame) {
      // Apart from the read, so that a listener that throws loses nobody's frames.
      for (const listener of this.listeners) queueMicrotask(() => listener(frame.event, frame.data));
    } else {
      this.calls.get(frame.id)?.settle(frame.error ? new HubError(frame.error.code, frame.error.message) : frame);
    }
  }

  private interrupt(): void {
    for (const call of this.calls.values()) {
      if (call.repeatable) call.repeatable = false;
      else call.settle(interruption(call.name));
    }
  }
}

export function interruption(method: string): HubError {
  const message = `The hub stopped during ${method}, so its outcome is unknown. Check its effect before trying again.`;
  return new HubError('interrupted', message);
}

function encodeCall(frame: ClientFrame): string {
  const text = stringifyRelayed(frame);
  if (Buffer.byteLength(text) > LIMITS.messageBytes) throw new HubError('invalid', 'The input is larger than 64 MiB.');
  if (nestsTooDeep(text)) throw new HubError('invalid', `The input nests deeper than ${LIMITS.nesting} levels.`);
  return `${text}\n`;
}
