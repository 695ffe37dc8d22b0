import { HubError, messageOf } from '../model/errors';
import { isJsonObject, RpcError, type Catalog, type JsonObject } from '../model/mcp';
import { Emitter } from '../platform/emitter';
import { longIntegersAsText } from '../platform/long-integers';
import { within } from '../platform/waiting';
import { auditCall, outcomeOf, type Audited } from './call-record';
import type { Channel } from './channel';
import type { GatewayContext } from './context';
import { exchangeFor } from './exchange';
import type { Invocation } from './invocation';
import { adoptLinks, linksIn } from './links';
import type { Placement } from './outlook';
import { approvalKey } from './policy';
import { qualifyUri } from './resource-map';
import {
  refuseIfDenied,
  refuseIfStopped,
  requireString,
  resolvePrompt,
  resolveResource,
  resolveTool,
  type Lookup,
  type Target,
} from './targets';
import { runsTasks } from './tasks';
import type { View } from './view';

interface Call extends Lookup, Audited {
  channel: Channel;
  approved: boolean;
  /** Whether it has passed the last check before the service. */
  sent: boolean;
}

/**
 * The one way to a service: resolve, authorize, approve, limit, forward, record. It knows nothing of HTTP or of
 * protocol eras.
 */
export class Pipeline {
  /** A call was forwarded for this view. */
  readonly used = new Emitter<View>();
  private readonly running = new Set<Call>();
  private onIdle: (() => void) | undefined;
  private closing = false;

  constructor(private readonly context: GatewayContext) {}

  get busy(): boolean {
    return this.running.size > 0;
  }

  /** Rejects with a `HubError`, or with the service's own `RpcError`. Neither holds a secret. */
  async run(view: View, invocation: Invocation, channel: Channel): Promise<JsonObject> {
    const { signal } = channel.controller;
    const call: Call = {
      view,
      invocation,
      channel,
      signal,
      trace: { server: '', tool: '' },
      startedAt: performance.now(),
      origin: undefined,
      approved: false,
      sent: false,
    };
    this.running.add(call);
    try {
      const result = await this.perform(call);
      auditCall(call, { outcome: result.isError === true ? 'tool-error' : 'ok', result });
      return result;
    } catch (thrown) {
      const error = this.scrubbed(signal.aborted ? signal.reason : thrown);
      auditCall(call, { outcome: outcomeOf(error), reason: error.message });
      throw error;
    } finally {
      this.running.delete(call);
      if (!this.busy) this.onIdle?.();
    }
  }

  /** Cuts the running calls of agents that have been stopped or removed. */
  enforceStops(): void {
    for (const { view, channel } of this.running) {
      try {
        refuseIfStopped(view);
      } catch (refusal) {
        channel.controller.abort(refusal);
      }
    }
  }

  /** Refuses new calls, lets running ones go on for a while, and cuts what is left. */
  async drain(graceMs: number): Promise<void> {
    this.closing = true;
    if (!this.busy) return;
    const idle = new Promise<void>((resolve) => (this.onIdle = resolve));
    await within(graceMs, idle);
    const message = 'Patchbay stopped while this call ran, so its outcome is unknown. It was not sent again.';
    for (const { channel } of this.running) channel.controller.abort(new HubError('interrupted', message));
    await within(graceMs / 10, idle);
  }

  scrubbed(error: unknown): HubError | RpcError {
    const { redactor } = this.context;
    const message = redactor.text(longIntegersAsText(messageOf(error)));
    if (error instanceof RpcError) return new RpcError(error.code, message, redactor.value(error.data));
    return error instanceof HubError ? Object.assign(error, { message }) : new HubError('upstream', message);
  }

  private async perform(call: Call): Promise<JsonObject> {
    const { view } = call;
    const { method, params } = call.invocation;
    call.origin = view.outlook;
    const field = method === 'resources/read' ? 'uri' : 'name';
    const asked = (call.trace.tool = requireString(params, field));
    if (params.arguments !== undefined && params.arguments !== null && !isJsonObject(params.arguments)) {
      throw new HubError('invalid', '"arguments" must be an object.');
    }

    const target = await this.resolve(call, asked);
    await this.authorize(call, target);
    if (this.closing) throw new HubError('unavailable', 'Patchbay is restarting. This call was not run; try it again.');
    const placement = view.outlook.refind(target.placement);
    if (placement.caller.project !== target.placement.caller.project) {
      throw new HubError(
        'conflict',
        'The agent moved to another project while this call waited. It was not run; make it again.',
      );
    }
    const refund = this.context.quotas.spend(view.outlook.agent);
    this.used.emit(view);
    try {
      return await this.forward(call, target, placement, field);
    } finally {
      if (!call.sent) refund();
    }
  }

  private async forward(call: Call, target: Target, placement: Placement, field: 'uri' | 'name'): Promise<JsonObject> {
    const { view, invocation, channel } = call;
    const { method, params } = invocation;
    const { pool, redactor } = this.context;
    const tasks = runsTasks(target.offering.basis.catalog) ? channel.tasks : undefined;
    const request = { method, params: { ...params, [field]: target.name } };
    if (!tasks && 'task' in params) delete request.params.task;
    const exchange = exchangeFor(channel, placement, (live) => this.authorize(call, target, live));
    const answer = await pool.request(placement.service, placement.caller, request, exchange);

    const result = tasks?.adopt(target, answer) ?? answer;
    const links = target.offering.servesResources ? linksIn(result) : [];
    if (method === 'resources/read' && params.uri !== target.name) {
      for (const link of links) link.uri = qualifyUri(String(link.uri), target.placement.prefix);
    } else if (links.length > 0) {
      await adoptLinks(view, target.offering, links);
    }
    return result.isError === true ? redactor.value(result) : result;
  }

  private async resolve(call: Call, name: string): Promise<Target> {
    const { invocation } = call;
    if (invocation.method === 'resources/read') return resolveResource(call, name);
    if (invocation.method === 'prompts/get') return resolvePrompt(call, name);
    const target = await resolveTool(call, name);
    if (invocation.check) {
      // A failed check quotes the definition, which only an agent that may call the tool may learn.
      refuseIfDenied(target.judge());
      await invocation.check(target.definition);
    }
    return target;
  }

  /** Runs before the call is forwarded, again once it is connected, and again after each wait for an answer. */
  private authorize(call: Call, target: Target, live?: Catalog): void | Promise<void> {
    const verdict = target.judge(live);
    refuseIfDenied(verdict);
    if (verdict.action === 'ask' && !call.approved) {
      // Spares the user a question whose answer would change nothing. Once connected, the call is already counted.
      if (!live) this.context.quotas.assertRoom(call.view.outlook.agent);
      return this.approve(call, target).then(() => this.authorize(call, target, live));
    }
    if (live) call.sent = true;
    return undefined;
  }

  private async approve(call: Call, { placement, name }: Target): Promise<void> {
    const { approvals, redactor, state, store } = this.context;
    const { agentId } = call.view.visitor;
    const question = {
      agent: agentId,
      server: placement.service.slug,
      tool: name,
      project: placement.caller.project,
      arguments: redactor.value(longIntegersAsText(call.invocation.params.arguments)),
    };
    const answer = await approvals.request(question, state.registry.settings.approvalTimeoutMs, call.signal);
    call.approved = true;
    // A broken registry, which the user is shown, cannot remember the answer. It still holds for this call.
    if (answer !== 'always' || store.problem) return;
    store.update(({ agents }) => {
      const agent = agents.find(({ id }) => id === agentId);
      if (agent) agent.approved = [...new Set([...agent.approved, approvalKey(placement.service, name)])];
    });
  }
}
