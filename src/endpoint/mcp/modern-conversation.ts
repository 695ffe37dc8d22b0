import { z } from 'zod';
import { PATIENCE } from '../../gateway/discovery';
import { greet, relayedCapabilities } from '../../gateway/greeting';
import type { ListKind } from '../../gateway/list-watcher';
import { Lists } from '../../gateway/lists';
import { Subscriptions } from '../../gateway/subscriptions';
import type { SessionInfo } from '../../model/control/agents';
import { parseInput } from '../../model/errors';
import { metaOf, RPC, RpcError, type JsonObject, type McpMessage } from '../../model/mcp';
import { Conversation } from './conversation';
import { ModernCall, ParkedCalls } from './modern-call';
import type { Reply } from './reply';
import { META, MODERN_VERSION, type ClientClaims } from './wire';

const listenSchema = z.object({
  notifications: z.object({
    toolsListChanged: z.boolean().optional(),
    promptsListChanged: z.boolean().optional(),
    resourcesListChanged: z.boolean().optional(),
    resourceSubscriptions: z.array(z.string()).optional(),
  }),
});
type ListenFilter = z.infer<typeof listenSchema>['notifications'];

/** The 2026-07-28 era, in which each request stands alone. It lasts only to keep an agent's processes and streams. */
export class ModernConversation extends Conversation {
  private readonly parked = new ParkedCalls();
  private readonly listeners = new Map<Reply, ListenFilter>();
  private clientName: string | undefined;
  private declared = '';

  override get active(): boolean {
    return super.active || this.parked.size > 0;
  }

  protected get client(): Pick<SessionInfo, 'clientName' | 'protocolVersion'> {
    return { clientName: this.clientName, protocolVersion: MODERN_VERSION };
  }

  /** This era has no way to reach an agent outside a request. */
  notify(): void {}

  ask({ method }: McpMessage): Promise<JsonObject> {
    return Promise.reject(new RpcError(RPC.methodNotFound, `This client answers ${method} only during a call.`));
  }

  override screen(notification: McpMessage, logLevel: string | undefined): McpMessage | undefined {
    const wanted = notification.method === 'notifications/message' && logLevel !== undefined;
    return wanted ? super.screen(notification, logLevel) : undefined;
  }

  override close(): void {
    this.parked.close();
    super.close();
  }

  protected serve(reply: Reply): void | Promise<void> {
    const { method, params } = reply.request;
    reply.outlet.onHangUp = () => reply.cancel();
    if (reply.envelope) this.adopt(reply.envelope.client);
    if (params.requestState !== undefined) return this.parked.resume(reply);
    if (method === 'subscriptions/listen') return this.listen(reply);
    if (method !== 'server/discover') return this.serveCommon(reply);
    return greet(this.view).then((greeting) => reply.result({ supportedVersions: [MODERN_VERSION], ...greeting }));
  }

  protected createCall(reply: Reply): ModernCall {
    return new ModernCall(this, reply, this.parked);
  }

  /** Several clients of one agent share this conversation, and what one of them lists is still news to the others. */
  protected override lists(kind: ListKind): Promise<Lists> {
    return this.listeners.size > 1 ? Lists.of(this.view, PATIENCE.list) : super.lists(kind);
  }

  protected listChanged(kind: ListKind): void {
    for (const [reply, filter] of this.listeners) {
      if (filter[`${kind}ListChanged`]) tell(reply, `notifications/${kind}/list_changed`);
    }
  }

  private adopt({ clientName, capabilities, declared }: ClientClaims): void {
    this.clientName = clientName;
    if (declared === this.declared) return;
    this.declared = declared;
    this.view.visitor = { ...this.view.visitor, capabilities: relayedCapabilities(capabilities) };
  }

  private async listen(reply: Reply): Promise<void> {
    const { resourceSubscriptions: uris = [], ...lists } = parseInput(listenSchema, reply.request.params).notifications;
    const subscriptions = new Subscriptions(this.view, this, (params) => {
      if (this.listeners.has(reply)) tell(reply, 'notifications/resources/updated', params);
    });
    reply.onCancel = () => {
      this.listeners.delete(reply);
      subscriptions.close();
    };
    await Promise.allSettled([this.watcher.resume(), ...uris.map((uri) => subscriptions.add(uri))]);
    if (reply.ended) return;

    const notifications = {
      ...Object.fromEntries(Object.entries(lists).filter(([, wanted]) => wanted)),
      ...(subscriptions.uris.length > 0 && { resourceSubscriptions: subscriptions.uris }),
    };
    tell(reply, 'notifications/subscriptions/acknowledged', { notifications });
    this.listeners.set(reply, notifications);
  }
}

function tell(reply: Reply, method: string, params: JsonObject = {}): void {
  reply.notify({
    method,
    params: { ...params, _meta: { ...metaOf(params), [META.subscriptionId]: reply.request.id } },
  });
}
