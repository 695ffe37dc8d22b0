import { randomUUID } from 'node:crypto';
import type { CallRecord, Outcome } from '../model/activity';
import { HubError, messageOf, type ErrorCode } from '../model/errors';
import { isJsonObject, RpcError, type Catalog, type JsonObject, type Tool } from '../model/mcp';
import { Emitter } from '../platform/emitter';
import { longIntegersAsText } from '../platform/long-integers';
import { within } from '../platform/waiting';
import type { Channel } from './channel';
import type { GatewayContext } from './context';
import { exchangeFor } from './exchange';
import { adoptLinks, linksIn } from './links';
import type { Outlook } from './outlook';
import { approvalKey, Refusal } from './policy';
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
import { runsTasks, type Tasks } from './tasks';
import type { View } from './view';

export interface Invocation {
  method: 'tools/call' | 'prompts/get' | 'resources/read';
  /** MCP's params, with the name or URI as the agent knows it. */
  params: JsonObject;
  callId?: string;
  /** Where to keep the task, if the call starts one. Without it, no service is asked for a task. */
  tasks?: Tasks;
  /** A route's own check of the request against the tool's definition. Throws to refuse it. */
  check?(definition: Tool): void | Promise<void>;
}

interface Call extends Lookup {
  invocation: Invocation;
  channel: Channel;
  approved: boolean;
  /** Where the agent stood when it made the call. */
  origin: Outlook | undefined;
}

const EVENTS = {
  'tools/call': 'mcp.tool.invoke',
  'prompts/get': 'mcp.prompt.get',
  'resources/read': 'mcp.resource.read',
} as const;

const OUTCOMES: Partial<Record<ErrorCode, Outcome>> = {
  unauthorized: 'denied',
  forbidden: 'denied',
  disabled: 'denied',
  stopped: 'denied',
  limited: 'limited',
  timeout: 'timeout',
  cancelled: 'cancelled',
  interrupted: 'interrupted',
};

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
    const startedAt = performance.now();
    const { signal } = channel.controller;
    const call: Call = {
      view,
      invocation,
      channel,
      signal,
      trace: { server: '', tool: '' },
      approved: false,
      origin: undefined,
    };
    this.running.add(call);
    try {
      const result = await this.perform(call);
      this.record(call, startedAt, { outcome: result.isError === true ? 'tool-error' : 'ok', result });
      return result;
    } catch (thrown) {
      const error = this.scrubbed(signal.aborted ? signal.reason : thrown);
      this.record(call, startedAt, { outcome: outcomeOf(error), reason: error.message });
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
    const message = redactor.text(messageOf(error));
    if (error instanceof RpcError) return new RpcError(error.code, message, redactor.value(error.data));
    return error instanceof HubError ? Object.assign(error, { message }) : new HubError('upstream', message);
  }

  private async perform(call: Call): Promise<JsonObject> {
    const { view, invocation, channel } = call;
    const { method, params } = invocation;
    const { pool, quotas, redactor } = this.context;
    call.origin = view.outlook;
    const field = method === 'resources/read' ? 'uri' : 'name';
    const asked = (call.trace.tool = requireString(params, field));
    if (params.arguments !== undefined && params.arguments !== null && !isJsonObject(params.arguments)) {
      throw new HubError('invalid', '"arguments" must be an object.');
    }

    const target = await this.resolve(call, asked);
    await this.authorize(call, target);
    if (this.closing) throw new HubError('unavailable', 'Patchbay is restarting. This call was not run; try it again.');
    const { service, caller } = view.outlook.refind(target.placement);
    if (caller.project !== target.placement.caller.project) {
      throw new HubError(
        'conflict',
        'The agent moved to another project while this call waited. It was not run; make it again.',
      );
    }
    quotas.spend(view.outlook.agent);
    this.used.emit(view);

    const request = { method, params: { ...params, [field]: target.name } };
    const asTask = invocation.tasks && runsTasks(target.offering.basis.catalog);
    if (!asTask && 'task' in params) delete request.params.task;
    const exchange = exchangeFor(channel, (live) => this.authorize(call, target, live));
    const result = await pool.request(service, caller, request, exchange);

    if (asTask) invocation.tasks?.adopt(target, result);
    const links = target.offering.servesResources ? linksIn(result) : [];
    if (method === 'resources/read' && asked !== target.name) {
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
      return this.approve(call, target).then(() => refuseIfDenied(target.judge(live)));
    }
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

  private record(call: Call, startedAt: number, ending: Pick<CallRecord, 'outcome' | 'reason' | 'result'>): void {
    const { view, invocation, trace } = call;
    const { audit, state } = this.context;
    const { agentId } = view.visitor;
    const payloads = state.registry.settings.auditPayloads;
    audit.record({
      event: EVENTS[invocation.method],
      time: new Date().toISOString(),
      agent: agentId,
      server: trace.server,
      serviceId: trace.serviceId,
      tool: trace.tool,
      root: call.origin?.rootOf(trace.serviceId),
      callId: invocation.callId ?? randomUUID(),
      durationMs: Math.round((performance.now() - startedAt) * 100) / 100,
      success: ending.outcome === 'ok',
      outcome: ending.outcome,
      reason: ending.reason,
      arguments: payloads ? invocation.params.arguments : undefined,
      result: payloads ? ending.result : undefined,
    });
  }
}

function outcomeOf(error: HubError | RpcError): Outcome {
  if (error instanceof Refusal) return 'denied';
  return (error instanceof HubError && OUTCOMES[error.code]) || 'failed';
}
