import type { JSONRPCMessage, RequestId } from '@modelcontextprotocol/client';
import type { TrafficRing } from '../../activity/traffic';
import type { TrafficEntry } from '../../model/activity';

type Direction = TrafficEntry['direction'];
type Labels = Pick<TrafficEntry, 'exchange' | 'method' | 'target'>;

const OPPOSITE = { sent: 'received', received: 'sent' } as const;

/** Records one connection's messages, and pairs each response with its request. */
export class TrafficTap {
  /** The requests that have no response yet, by the way that they went. */
  private readonly open = { sent: new Map<unknown, Labels>(), received: new Map<unknown, Labels>() };

  constructor(
    private readonly traffic: TrafficRing,
    private readonly service: string,
    private readonly root: string | undefined,
  ) {}

  /** Says whether the message answers a request that was still open. */
  record(direction: Direction, message: JSONRPCMessage, text?: string): boolean {
    if (!('method' in message)) {
      const requests = this.open[OPPOSITE[direction]];
      const request = requests.get(message.id);
      const failed = 'error' in message || message.result.isError === true;
      this.write(direction, 'response', request ?? {}, text ?? message, failed);
      return requests.delete(message.id);
    }
    const { method, params } = message;
    if ('id' in message) {
      const named = params?.name ?? params?.uri;
      const request = {
        exchange: this.traffic.nextExchange(),
        method,
        target: typeof named === 'string' ? named : undefined,
      };
      this.open[direction].set(message.id, request);
      this.write(direction, 'request', request, text ?? message);
    } else {
      this.write(direction, 'notification', { method }, text ?? message);
      if (method === 'notifications/cancelled') this.leaveUnanswered(direction, params?.requestId, 'it was cancelled');
    }
    return false;
  }

  /** For a request of ours that will get no response. Says whether it was still open. */
  abandon(id: RequestId, why: string): boolean {
    return this.leaveUnanswered('sent', id, why);
  }

  close(): void {
    for (const direction of ['sent', 'received'] as const) {
      for (const id of this.open[direction].keys()) this.leaveUnanswered(direction, id, 'the connection closed');
    }
  }

  /** An entry in place of the response, or the inspector would show the request as running for ever. */
  private leaveUnanswered(direction: Direction, id: unknown, why: string): boolean {
    const request = this.open[direction].get(id);
    if (request) {
      this.write(OPPOSITE[direction], 'response', request, { error: { message: `No reply: ${why}.` } }, true);
    }
    return this.open[direction].delete(id);
  }

  private write(
    direction: Direction,
    kind: TrafficEntry['kind'],
    { exchange, method, target }: Labels,
    message: string | object,
    failed?: boolean,
  ): void {
    const { service, root } = this;
    this.traffic.record({ side: 'service', direction, kind, exchange, method, target, service, root, failed }, message);
  }
}
