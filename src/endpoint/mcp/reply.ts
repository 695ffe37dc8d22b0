import type { Invocation } from '../../gateway/invocation';
import type { Parts } from '../../gateway/lists';
import type { JsonObject, McpMessage } from '../../model/mcp';
import { stringifyRelayed } from '../../platform/long-integers';
import { toFrame, type Frame } from '../frame';
import { failureIn, type ResponseTap, type Tap } from '../tap';
import type { Envelope } from './envelope';
import { LEGACY, MODERN, type Era } from './eras';
import { errorFrame, type InboundRequest } from './wire';

/** Where messages to an agent go: one HTTP response, or a stream that all its messages share. */
export interface Outlet {
  send(frame: Frame): void;
  /** Sends the last message, if there is one. HTTP chooses a status by `errorCode`. */
  finish(frame?: Frame, errorCode?: number): void;
  /** False once the agent has hung up on this request alone. */
  readonly open?: boolean;
  /** The transport's own check of a tool call. */
  checkCall?: Invocation['check'];
  /** Called if the agent hangs up first. */
  onHangUp?: () => void;
  /** Called if the agent's token is revoked first. */
  onRevoke?: () => void;
}

export function notificationFrame({ method, params }: McpMessage): string {
  return stringifyRelayed({ jsonrpc: '2.0', method, params });
}

/** The answer to one request, and what goes before it. Once it has ended, it sends nothing more. */
export class Reply {
  ended = false;
  /** Called if the agent cancels the request. */
  onCancel: (() => void) | undefined;
  private readonly era: Era;
  private readonly record: ResponseTap;

  constructor(
    readonly request: InboundRequest,
    /** Present in the modern era alone. */
    readonly envelope: Envelope | undefined,
    readonly outlet: Outlet,
    private readonly tap: Tap,
    private readonly onEnd: (reply: Reply) => void,
  ) {
    this.era = envelope ? MODERN : LEGACY;
    this.record = tap.request('received', request, request.text);
  }

  notify(notification: McpMessage): void {
    if (this.ended) return;
    const text = notificationFrame(notification);
    this.tap.notification('sent', notification.method, text);
    this.outlet.send(text);
  }

  result(result: JsonObject): void {
    const { id, method } = this.request;
    this.end(toFrame({ jsonrpc: '2.0', id, result: this.era.result(method, result) }), failureIn(result));
  }

  list(key: string, parts: Parts<JsonObject>): void {
    const head = Buffer.from(`{"jsonrpc":"2.0","id":${stringifyRelayed(this.request.id)},"result":{"${key}":[`);
    this.end([head, ...this.era.listItems(parts), this.era.listTail]);
  }

  error(failure: unknown): void {
    const error = this.era.error(failure);
    this.end(errorFrame(this.request.id, error), failure, error.code);
  }

  /** A cancelled request gets no response. */
  cancel(): void {
    if (this.ended) return;
    this.end(undefined, 'cancelled');
    this.onCancel?.();
  }

  private end(frame: Frame | undefined, failure?: unknown, errorCode?: number): void {
    if (this.ended) return;
    this.ended = true;
    this.onEnd(this);
    this.outlet.finish(frame, errorCode);
    this.record(frame ?? { cancelled: true }, failure);
  }
}
