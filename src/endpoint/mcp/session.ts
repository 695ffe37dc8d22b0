import { z } from 'zod';
import { greet } from '../../gateway/greeting';
import type { ListKind } from '../../gateway/list-watcher';
import { covers } from '../../gateway/policy';
import type { RootClaims } from '../../gateway/roots';
import { Subscriptions } from '../../gateway/subscriptions';
import { requireString } from '../../gateway/targets';
import { TASK_STATUS, Tasks } from '../../gateway/tasks';
import type { SessionInfo } from '../../model/control/agents';
import { parseInput } from '../../model/errors';
import { logLevelSchema, RPC, RpcError, type JsonObject, type McpMessage } from '../../model/mcp';
import { IMPLEMENTATION } from '../../model/product';
import type { Service } from '../../model/service';
import { within } from '../../platform/waiting';
import { Conversation, type ConversationParts } from './conversation';
import { relayedParams } from './envelope';
import { LegacyCall, type LegacyHost } from './legacy-call';
import { rootListSchema, type Arrival } from './opening';
import { Questions } from './questions';
import { notificationFrame, type Outlet, type Reply } from './reply';
import type { SessionRecord, SessionStore } from './session-store';
import type { Inbound, InboundRequest } from './wire';

const ROOTS_PATIENCE_MS = 3_000;
const ROOTS_WITHDRAWN_MS = 60_000;

/** A session of the eras before 2026-07-28. All that it must not forget is in its record, which outlives the hub. */
export class Session extends Conversation implements LegacyHost {
  readonly tasks = new Tasks(this.view);
  private readonly questions = new Questions(this.tap);
  private readonly subscriptions = new Subscriptions(this.view, this, (params) =>
    this.push({ method: 'notifications/resources/updated', params }),
  );
  /** For what belongs to no request. */
  private stream: Outlet | undefined;
  private readonly unannounced = new Set<ListKind>();
  private rootsStale: boolean;
  private rootsAnswered: Promise<void> | undefined;
  private closed = false;

  constructor(
    private readonly parts: ConversationParts & { store: SessionStore },
    readonly id: string,
    arrival: Arrival,
    private record: SessionRecord,
  ) {
    super(parts, { ...arrival, claims: record.claims, capabilities: record.capabilities });
    this.rootsStale = record.claims.roots === undefined;
  }

  get logLevel(): string | undefined {
    return this.record.logLevel;
  }

  override get active(): boolean {
    return super.active || this.stream !== undefined;
  }

  protected get client(): Pick<SessionInfo, 'clientName' | 'protocolVersion'> {
    return { clientName: this.record.clientName, protocolVersion: this.record.protocolVersion };
  }

  /** Picks up where an earlier hub, or an earlier spell in memory, left off. */
  resume(): void {
    const { logLevel, subscriptions } = this.record;
    if (logLevel) this.gateway.context.pool.setLogLevel(this, logLevel);
    void this.watcher.resume();
    for (const uri of subscriptions) this.subscriptions.restore(uri);
  }

  /** A newer stream replaces an older one, which is most likely dead. */
  openStream(outlet: Outlet): void {
    this.stream?.finish();
    this.stream = outlet;
    outlet.onHangUp = () => {
      if (this.stream === outlet) this.stream = undefined;
      this.lastSeen = Date.now();
    };
    for (const kind of this.unannounced) this.listChanged(kind);
  }

  claim(claims: RootClaims): void {
    this.view.claim(claims);
    this.remember({ claims: this.view.visitor.claims });
    void this.watcher.refresh();
  }

  notify(service: Service, notification: McpMessage): void {
    const { outlook } = this.view;
    const placement = outlook.placementOf(service);
    if (!placement || !covers(outlook.agent, service.slug)) return;
    if (notification.method === TASK_STATUS && !this.tasks.owns(placement, notification.params?.taskId)) return;
    const screened = this.screen(this.tasks.forAgent(placement, notification), this.logLevel);
    if (screened) this.push(screened);
  }

  ask(request: McpMessage, signal: AbortSignal): Promise<JsonObject> {
    if (this.stream) return this.askThrough(this.stream, request, signal);
    return Promise.reject(new RpcError(RPC.internalError, 'The client has no stream open, so it cannot be asked.'));
  }

  askThrough(outlet: Outlet, request: McpMessage, signal: AbortSignal): Promise<JsonObject> {
    return this.questions.ask(request, this.record.capabilities, outlet, signal);
  }

  override accept(message: Exclude<Inbound, InboundRequest>): void {
    super.accept(message);
    if (message.kind === 'response') {
      if (message.id !== undefined) this.questions.settle(message.id, message.outcome);
    } else if (message.method === 'notifications/roots/list_changed') {
      this.rootsStale = true;
      if (this.stream) this.askForRoots(this.stream);
    }
  }

  override close(): void {
    this.closed = true;
    this.questions.close();
    this.subscriptions.close();
    this.stream?.finish();
    this.stream = undefined;
    super.close();
  }

  protected serve(reply: Reply): void | Promise<void> {
    const { method, params } = reply.request;
    if (method === 'initialize') return this.initialize(reply);
    if (method === 'ping') return reply.result({});
    if (method === 'logging/setLevel') {
      const { level } = parseInput(z.object({ level: logLevelSchema }), params);
      this.gateway.context.pool.setLogLevel(this, level);
      this.remember({ logLevel: level });
      return reply.result({});
    }
    // Asked on this request's own stream, which is the one way that every client listens to.
    if (this.rootsStale) this.askForRoots(reply.outlet);
    return this.rootsAnswered ? this.rootsAnswered.then(() => this.serveInScope(reply)) : this.serveInScope(reply);
  }

  protected createCall(reply: Reply): LegacyCall {
    return new LegacyCall(this, reply);
  }

  protected listChanged(kind: ListKind): void {
    if (this.stream) this.unannounced.delete(kind);
    else this.unannounced.add(kind);
    this.push({ method: `notifications/${kind}/list_changed` });
  }

  private async initialize(reply: Reply): Promise<void> {
    const greeting = await greet(this.view, { tasks: true });
    await this.watcher.start();
    this.remember({});
    reply.result({ protocolVersion: this.record.protocolVersion, serverInfo: IMPLEMENTATION, ...greeting });
  }

  private serveInScope(reply: Reply): Promise<void> {
    const { method, params } = reply.request;
    if (method === 'resources/subscribe' || method === 'resources/unsubscribe') return this.changeSubscription(reply);
    if (!/^tasks\/(get|result|list|cancel)$/.test(method)) return this.serveCommon(reply);
    return this.forward(reply, (call) =>
      this.scrubbing(this.tasks.request({ method, params: relayedParams(params) }, call)),
    );
  }

  private async changeSubscription(reply: Reply): Promise<void> {
    const uri = requireString(reply.request.params, 'uri');
    if (reply.request.method === 'resources/subscribe') await this.scrubbing(this.subscriptions.add(uri));
    else this.subscriptions.remove(uri);
    this.remember({ subscriptions: this.subscriptions.uris });
    reply.result({});
  }

  private askForRoots(outlet: Outlet): void {
    this.rootsStale = false;
    const { visitor, rootOrigin } = this.view.outlook;
    const decided = visitor.claims.workspace !== undefined || ['bridge', 'header', 'initialize'].includes(rootOrigin);
    if (decided || !this.record.capabilities.roots) return;

    const answer = this.askThrough(outlet, { method: 'roots/list' }, AbortSignal.timeout(ROOTS_WITHDRAWN_MS))
      .then(({ roots }) => this.claim({ roots: rootListSchema.parse(roots) }))
      // A client that cannot name its roots has none.
      .catch(() => this.claim({ roots: [] }));
    const waiting = within(ROOTS_PATIENCE_MS, answer).then(() => {
      if (this.rootsAnswered === waiting) this.rootsAnswered = undefined;
    });
    this.rootsAnswered = waiting;
  }

  private push(notification: McpMessage): void {
    if (!this.stream) return;
    const text = notificationFrame(notification);
    this.tap.notification('sent', notification.method, text);
    this.stream.send(text);
  }

  private remember(changes: Partial<SessionRecord>): void {
    this.record = { ...this.record, ...changes };
    if (!this.closed) this.parts.store.save(this.id, this.record);
  }
}
