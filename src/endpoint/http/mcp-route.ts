import { randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Gateway } from '../../gateway/gateway';
import { isCall } from '../../gateway/invocation';
import { RPC, RpcError } from '../../model/mcp';
import type { Conversations } from '../mcp/conversations';
import { claimsEnvelope, readEnvelope } from '../mcp/envelope';
import { Line } from '../mcp/line';
import type { Arrival } from '../mcp/opening';
import type { Session } from '../mcp/session';
import {
  errorFrame,
  idToAnswer,
  LEGACY_VERSIONS,
  MODERN_VERSION,
  parseInbound,
  type Inbound,
  type InboundRequest,
} from '../mcp/wire';
import { checkParamHeaders, checkStandardHeaders } from './mirrored-headers';
import { header, HttpError, type BodyReader } from './request';
import type { Responder } from './responder';

const MODERN_STATUSES = new Map<number, number>([
  [RPC.methodNotFound, 404],
  [RPC.missingCapability, 400],
  [RPC.headerMismatch, 400],
]);
const modernStatus = (errorCode: number): number | undefined => MODERN_STATUSES.get(errorCode);

/** MCP's HTTP transports: Streamable HTTP in both eras, and the HTTP+SSE of 2024-11-05. */
export class McpRoute {
  private readonly lines = new Map<string, { line: Line; agentId: string }>();

  constructor(
    private readonly gateway: Gateway,
    private readonly conversations: Conversations,
    private readonly bodies: BodyReader,
  ) {}

  async streamable(http: IncomingMessage, responder: Responder, arrival: Arrival): Promise<void> {
    if (http.method === 'POST') return this.post(http, responder, arrival, await this.readJson(http));
    if ((http.method !== 'GET' && http.method !== 'DELETE') || isModern(http)) {
      throw new HttpError(405, 'Send MCP messages with POST.', {
        allow: isModern(http) ? 'POST' : 'GET, POST, DELETE',
      });
    }
    const session = this.sessionOf(http, arrival);
    if (http.method === 'DELETE') {
      await this.conversations.end(session.id);
      return responder.empty(200);
    }
    responder.startStream();
    session.openStream(responder);
  }

  async eventStream(http: IncomingMessage, responder: Responder, arrival: Arrival): Promise<void> {
    const { pathname, searchParams } = new URL(http.url ?? '', 'http://localhost');
    if (http.method === 'POST') {
      // Read first, as the stream may end meanwhile.
      const body = await this.readJson(http);
      const open = this.lines.get(searchParams.get('session') ?? '');
      if (open?.agentId !== arrival.agentId) throw new HttpError(404, 'This stream has ended. Open another with GET.');
      open.line.receive(body);
      return responder.empty(202);
    }
    if (http.method !== 'GET') throw new HttpError(405, 'Open the stream with GET.', { allow: 'GET, POST' });
    this.assertServiceKnown(arrival);
    const id = randomUUID();
    const line = new Line(this.conversations, id, arrival, (frame) => responder.send(frame));
    this.lines.set(id, { line, agentId: arrival.agentId });
    responder.onHangUp = () => {
      this.lines.delete(id);
      void line.end();
    };
    responder.send(`${pathname}?session=${id}`, 'endpoint');
  }

  private readJson(http: IncomingMessage): Promise<string> {
    if (/^application\/json\s*(;|$)/i.test(http.headers['content-type'] ?? '')) return this.bodies.read(http);
    throw new HttpError(415, 'Send the message with "Content-Type: application/json".');
  }

  private async post(http: IncomingMessage, responder: Responder, arrival: Arrival, body: string): Promise<void> {
    let message: Inbound | undefined;
    try {
      message = parseInbound(body);
      if (message.kind === 'request') {
        responder.mayStream = true;
        const modern = isModern(http) || claimsEnvelope(message.params);
        return await (modern
          ? this.modern(http, responder, arrival, message)
          : this.legacy(http, responder, arrival, message));
      }
      // The modern era has nothing for a client to notify over HTTP: closing the stream is what cancels.
      if (!isModern(http)) this.sessionOf(http, arrival).accept(message);
      responder.empty(202);
    } catch (error) {
      if (!(error instanceof RpcError)) throw error;
      responder.json(400, errorFrame(idToAnswer(message, error), error));
    }
  }

  private legacy(
    http: IncomingMessage,
    responder: Responder,
    arrival: Arrival,
    request: InboundRequest,
  ): Promise<void> {
    if (request.method !== 'initialize') return this.sessionOf(http, arrival).request(request, responder);
    this.assertServiceKnown(arrival);
    const session = this.conversations.begin(randomUUID(), arrival, request.params);
    responder.sessionId = session.id;
    return session.request(request, responder);
  }

  private modern(
    http: IncomingMessage,
    responder: Responder,
    arrival: Arrival,
    request: InboundRequest,
  ): Promise<void> {
    const envelope = readEnvelope(request.params);
    checkStandardHeaders(http, request, envelope);
    if (!isCall(request.method)) this.assertServiceKnown(arrival);
    const { agentId, only = '', claims } = arrival;
    const key = `${agentId} ${only} ${claims.workspace ?? ''} ${envelope.client.declared} ${claims.header ?? ''}`;
    const conversation = this.conversations.modern(key, arrival);
    responder.statusFor = modernStatus;
    responder.checkCall = ({ inputSchema }) => checkParamHeaders(http, inputSchema, request.params.arguments);
    return conversation.request(request, responder, envelope);
  }

  /**
   * Says at once that a service's own endpoint leads nowhere. Calls are left to the pipeline, which audits its refusals.
   * Whether the service is in scope is not known yet, as the root may come with `initialize` or later.
   */
  private assertServiceKnown({ agentId, only }: Arrival): void {
    if (only !== undefined) this.gateway.context.state.assertKnownTo(agentId, only);
  }

  private sessionOf(http: IncomingMessage, arrival: Arrival): Session {
    const id = header(http, 'mcp-session-id');
    if (!id) throw new HttpError(400, 'Send initialize first, then its Mcp-Session-Id header with every request.');
    const version = header(http, 'mcp-protocol-version');
    if (version !== undefined && !LEGACY_VERSIONS.some((known) => known === version)) {
      throw new HttpError(400, `Unsupported protocol version. Use one of: ${LEGACY_VERSIONS.join(', ')}.`);
    }
    const session = this.conversations.session(id, arrival);
    if (!session) throw new HttpError(404, 'This session has ended. Send initialize to open another.');
    const root = arrival.claims.header;
    if (root !== undefined && root !== session.view.visitor.claims.header) session.claim({ header: root });
    return session;
  }
}

function isModern(http: IncomingMessage): boolean {
  return header(http, 'mcp-protocol-version') === MODERN_VERSION;
}
