import type { TrafficRing } from '../../activity/traffic';
import { complete } from '../../gateway/completion';
import type { Gateway } from '../../gateway/gateway';
import { isCall } from '../../gateway/invocation';
import type { ListKind, ListWatcher } from '../../gateway/list-watcher';
import { assertListable, type Lists } from '../../gateway/lists';
import type { Visitor } from '../../gateway/outlook';
import type { View } from '../../gateway/view';
import type { SessionInfo } from '../../model/control/agents';
import { HubError } from '../../model/errors';
import { isLessSevere, RPC, RpcError, type JsonObject, type McpMessage } from '../../model/mcp';
import type { Service } from '../../model/service';
import type { OpenRequests } from '../open-requests';
import { Tap } from '../tap';
import type { AgentCall, CallHost } from './agent-call';
import { relayedParams, type Envelope } from './envelope';
import { Reply, type Outlet } from './reply';
import type { Inbound, InboundRequest } from './wire';

const LISTS = new Map<string, [ListKind, 'tools' | 'prompts' | 'resources' | 'resourceTemplates']>([
  ['tools/list', ['tools', 'tools']],
  ['prompts/list', ['prompts', 'prompts']],
  ['resources/list', ['resources', 'resources']],
  ['resources/templates/list', ['resources', 'resourceTemplates']],
]);

export interface ConversationParts {
  gateway: Gateway;
  traffic: TrafficRing;
  openRequests: OpenRequests;
}

/** One agent's MCP traffic on one route: what both eras have in common. */
export abstract class Conversation implements CallHost {
  readonly view: View;
  lastSeen = Date.now();
  protected readonly gateway: Gateway;
  protected readonly tap: Tap;
  protected readonly watcher: ListWatcher;
  protected readonly replies = new Set<Reply>();
  private readonly openRequests: OpenRequests;
  private readonly stopWatching: () => void;
  private readonly forgetReply = (reply: Reply): void => void this.replies.delete(reply);

  constructor({ gateway, traffic, openRequests }: ConversationParts, visitor: Visitor) {
    this.openRequests = openRequests;
    this.gateway = gateway;
    this.view = gateway.open(visitor);
    this.tap = new Tap(traffic, this.view);
    const { watcher, stop } = gateway.watch(this.view, (kind) => this.listChanged(kind));
    this.watcher = watcher;
    this.stopWatching = stop;
  }

  /** Whether it has a stream open or a request running. */
  get active(): boolean {
    return this.replies.size > 0;
  }

  get info(): SessionInfo {
    const { roots, rootOrigin, visitor } = this.view.outlook;
    const via = visitor.bridgeId ? 'bridge' : 'http';
    return { agent: visitor.agentId, via, roots, rootOrigin, lastSeen: this.lastSeen, ...this.client };
  }

  protected abstract get client(): Pick<SessionInfo, 'clientName' | 'protocolVersion'>;
  abstract notify(service: Service, notification: McpMessage): void;
  abstract ask(request: McpMessage, signal: AbortSignal): Promise<JsonObject>;
  /** Answers a request now or later. What it throws becomes the answer. */
  protected abstract serve(reply: Reply): void | Promise<void>;
  protected abstract createCall(reply: Reply): AgentCall;
  protected abstract listChanged(kind: ListKind): void;

  async request(request: InboundRequest, outlet: Outlet, envelope?: Envelope): Promise<void> {
    this.lastSeen = Date.now();
    const reply = new Reply(request, envelope, outlet, this.tap, this.forgetReply);
    this.replies.add(reply);
    outlet.onRevoke = () => reply.cancel();
    try {
      await this.openRequests.hold(this.view, request, this.replies.size, () => this.serve(reply));
    } catch (error) {
      reply.error(error);
    }
  }

  /** Takes a notification, or a response to one of the hub's own requests. */
  accept(message: Exclude<Inbound, InboundRequest>): void {
    this.lastSeen = Date.now();
    if (message.kind !== 'notification') return;
    this.tap.notification('received', message.method, message.text);
    if (message.method !== 'notifications/cancelled') return;
    for (const reply of this.replies) if (reply.request.id === message.params.requestId) reply.cancel();
  }

  screen(notification: McpMessage, logLevel: string | undefined): McpMessage | undefined {
    const { method, params } = notification;
    if (method === 'notifications/message' && logLevel && isLessSevere(params?.level, logLevel)) return undefined;
    return { method, params: this.scrub(params) };
  }

  scrub<Value>(value: Value): Value {
    return this.gateway.context.redactor.value(value);
  }

  close(): void {
    for (const reply of this.replies) reply.cancel();
    this.stopWatching();
    this.gateway.context.pool.forgetPeer(this);
    this.view.close();
  }

  protected serveCommon(reply: Reply): Promise<void> {
    const { method } = reply.request;
    const { gateway, view } = this;
    const params = relayedParams(reply.request.params);
    if (isCall(method)) {
      const invocation = { method, params, check: reply.outlet.checkCall };
      return this.forward(reply, (call) => gateway.searchMode.call(view, invocation, call));
    }
    if (method !== 'completion/complete') return this.list(reply);
    return this.forward(reply, (call) => this.scrubbing(complete(view, params, call)));
  }

  /** For work that reaches a service outside the pipeline, whose errors may quote a secret. */
  protected async scrubbing<Result>(work: Promise<Result>): Promise<Result> {
    try {
      return await work;
    } catch (error) {
      throw this.gateway.pipeline.scrubbed(error);
    }
  }

  protected async forward(reply: Reply, run: (call: AgentCall) => Promise<JsonObject>): Promise<void> {
    // The agent may have cancelled while its roots were asked for.
    if (reply.ended) return;
    const call = this.createCall(reply);
    try {
      const result = await run(call);
      call.conclude((latest) => latest.result(result));
    } catch (error) {
      call.conclude((latest) => latest.error(error));
    }
    call.controller.release();
  }

  protected lists(kind: ListKind): Promise<Lists> {
    return this.watcher.list(kind);
  }

  private async list(reply: Reply): Promise<void> {
    const { method, params } = reply.request;
    const [kind, key] = LISTS.get(method) ?? [];
    if (!kind || !key) throw new RpcError(RPC.methodNotFound, `Method not found: ${method}`);
    if (params.cursor) throw new HubError('invalid', 'Invalid cursor: this list comes in one page.');
    const lists = await this.lists(kind);
    if (key === 'tools') assertListable(lists.tools);
    reply.list(key, lists[key]);
  }
}
