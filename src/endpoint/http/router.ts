import type { IncomingMessage } from 'node:http';
import type { Gateway } from '../../gateway/gateway';
import { RPC, RpcError } from '../../model/mcp';
import type { ConversationParts } from '../mcp/conversation';
import type { Conversations } from '../mcp/conversations';
import type { Arrival } from '../mcp/opening';
import { errorFrame } from '../mcp/wire';
import { assertLocal, bearerToken, identify, identifyLate, unauthorized } from './guards';
import { McpRoute } from './mcp-route';
import { BodyReader, HttpError, rootHeader, toHttpError } from './request';
import type { Responder } from './responder';
import { RestRoute } from './rest-route';

const MCP_PATH = /^(?:\/w\/([\w-]+)|\/s\/([\w-]+))?\/(mcp|sse)\/?(?:\?|$)/;
const REST_PATH = /^\/api\/v1\/agent-callbacks\/([^/?]+)\/tools(\/invoke)?\/?(?:\?|$)/;
const NO_REGISTRY = 'Patchbay cannot read its registry. To see why, run: patchbay status';

/** Lets a request in, and hands it to its route. Nothing here can change the hub's configuration. */
export class Router {
  private readonly createdAt = Date.now();
  private readonly gateway: Gateway;
  private readonly mcp: McpRoute;
  private readonly rest: RestRoute;

  constructor(parts: ConversationParts, conversations: Conversations) {
    this.gateway = parts.gateway;
    const bodies = new BodyReader();
    this.mcp = new McpRoute(parts.gateway, conversations, bodies);
    this.rest = new RestRoute(parts, bodies);
  }

  async handle(http: IncomingMessage, responder: Responder): Promise<void> {
    try {
      assertLocal(http);
      // Clients probe these before they send their token. A 401 would start an OAuth sign-in that leads nowhere.
      if (http.url?.startsWith('/.well-known/')) throw unknownPath();
      // The cause is for the owner, and this caller cannot be identified.
      if (!this.gateway.context.store.hasState) throw new HttpError(503, NO_REGISTRY);
      const token = bearerToken(http);
      const agentId =
        identify(http, token, this.gateway.context.state.identities) ??
        (token ? await identifyLate(this.gateway, token, this.createdAt) : undefined);
      if (agentId === undefined) throw unauthorized(token);
      // It hung up while it waited, before anything could listen for that.
      if (!responder.open) return;
      responder.admission = { agentId, token };
      await this.route(http, responder, agentId);
    } catch (error) {
      refuse(responder, http, toHttpError(error));
    }
  }

  private route(http: IncomingMessage, responder: Responder, agentId: string): Promise<void> {
    const path = http.url ?? '';
    const [, workspace, only, transport] = MCP_PATH.exec(path) ?? [];
    const arrival: Arrival = { agentId, only, claims: { workspace, header: rootHeader(http) } };
    if (transport) {
      this.assertWorkspaceExists(workspace);
      return transport === 'mcp'
        ? this.mcp.streamable(http, responder, arrival)
        : this.mcp.eventStream(http, responder, arrival);
    }

    const [, claimedAgent, invoke] = REST_PATH.exec(path) ?? [];
    if (claimedAgent === undefined) throw unknownPath();
    if (claimedAgent !== agentId) {
      throw new HttpError(401, `This token belongs to the agent "${agentId}". Use that id in the path.`);
    }
    return invoke ? this.rest.invoke(http, responder, arrival) : this.rest.list(http, responder, arrival);
  }

  private assertWorkspaceExists(workspace: string | undefined): void {
    const { state } = this.gateway.context;
    if (workspace !== undefined && !state.registry.workspaces.some(({ id }) => id === workspace)) {
      throw new HttpError(
        404,
        'Patchbay knows no such workspace. Open it in the editor and copy its client config again.',
      );
    }
  }
}

export function refuse(responder: Responder, http: IncomingMessage, { status, message, headers }: HttpError): void {
  const body = http.url?.startsWith('/api/')
    ? JSON.stringify({ success: false, error: message })
    : errorFrame(null, new RpcError(RPC.refused, message));
  responder.json(status, body, headers);
}

function unknownPath(): HttpError {
  return new HttpError(404, 'Nothing is served here. The MCP endpoint is /mcp.');
}
