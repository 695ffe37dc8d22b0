import { HubError } from '../../model/errors';
import { stringifyRelayed } from '../../platform/long-integers';
import type { Frame } from '../frame';
import type { Conversations } from './conversations';
import { assertSupported, claimsEnvelope, readEnvelope } from './envelope';
import { LEGACY } from './eras';
import type { Arrival } from './opening';
import type { Outlet } from './reply';
import type { Session } from './session';
import { errorFrame, idToAnswer, parseInbound, type Inbound, type InboundRequest } from './wire';

/**
 * MCP over one two-way channel that all messages share: a bridge, or the HTTP+SSE transport of 2024-11-05. A client
 * may try the modern era on it and then fall back.
 */
export class Line {
  private readonly modernKey: string;
  private session: Session | undefined;
  private spokeModern = false;

  constructor(
    private readonly conversations: Conversations,
    private readonly id: string,
    private readonly arrival: Arrival,
    private readonly write: (frame: Frame) => void,
  ) {
    this.modernKey = `line ${id}`;
    this.adopt(conversations.session(id, arrival));
  }

  receive(text: string): void {
    let message: Inbound | undefined;
    try {
      message = parseInbound(text);
      if (message.kind === 'request') this.request(message);
      else if (this.session) this.session.accept(message);
      else if (this.spokeModern) this.conversations.modern(this.modernKey, this.arrival).accept(message);
    } catch (error) {
      this.write(errorFrame(idToAnswer(message, error), LEGACY.error(error)));
    }
  }

  /** The client has left for good. */
  end(): Promise<void> {
    this.conversations.unload(this.modernKey);
    return this.conversations.end(this.id);
  }

  /** Leaves the session on disk, for a bridge that will come back for it. */
  suspend(): void {
    this.conversations.unload(this.modernKey);
    this.conversations.unload(this.id);
  }

  private request(request: InboundRequest): void {
    const { conversations, arrival } = this;
    if (claimsEnvelope(request.params)) {
      const envelope = readEnvelope(request.params);
      assertSupported(envelope);
      this.spokeModern = true;
      return void conversations.modern(this.modernKey, arrival).request(request, this.outlet(), envelope);
    }
    if (request.method === 'initialize') {
      this.adopt(conversations.begin(this.id, arrival, request.params));
      conversations.unload(this.modernKey);
    }
    if (this.session) return void this.session.request(request, this.outlet());
    if (request.method !== 'ping') throw new HubError('invalid', 'Send initialize first.');
    this.write(stringifyRelayed({ jsonrpc: '2.0', id: request.id, result: {} }));
  }

  private adopt(session: Session | undefined): void {
    this.session = session;
    session?.openStream(this.outlet());
  }

  private outlet(): Outlet {
    return { send: this.write, finish: (frame) => frame && this.write(frame) };
  }
}
