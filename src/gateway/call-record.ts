import { randomUUID } from 'node:crypto';
import type { CallRecord, Outcome } from '../model/activity';
import { HubError, type ErrorCode } from '../model/errors';
import type { RpcError } from '../model/mcp';
import { targetOf, type Invocation } from './invocation';
import type { Outlook } from './outlook';
import { Refusal } from './policy';
import { readName, type Lookup } from './targets';
import type { View } from './view';

/** What the audit log needs to know of a call. */
export interface Audited extends Pick<Lookup, 'view' | 'trace'> {
  invocation: Invocation;
  startedAt: number;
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

export function auditCall(
  { view, invocation, trace, origin, startedAt }: Audited,
  { outcome, reason, result }: Pick<CallRecord, 'outcome' | 'reason' | 'result'>,
): void {
  const { audit, state } = view.context;
  const payloads = state.registry.settings.auditPayloads;
  audit.record({
    event: EVENTS[invocation.method],
    time: new Date().toISOString(),
    agent: view.visitor.agentId,
    server: trace.server,
    serviceId: trace.serviceId,
    tool: trace.tool,
    root: origin?.rootOf(trace.serviceId),
    callId: invocation.callId ?? randomUUID(),
    durationMs: Math.round((performance.now() - startedAt) * 100) / 100,
    success: outcome === 'ok',
    outcome,
    reason,
    arguments: payloads ? invocation.params.arguments : undefined,
    result: payloads ? result : undefined,
  });
}

export function outcomeOf(error: HubError | RpcError): Outcome {
  if (error instanceof Refusal) return 'denied';
  return (error instanceof HubError && OUTCOMES[error.code]) || 'failed';
}

/** For a call that a route has no room for. It is recorded under the names that it gave, as nothing is resolved. */
export function auditTurnedAway(view: View, invocation: Invocation, reason: string): void {
  const asked = targetOf(invocation.params) ?? '';
  const parts = invocation.method === 'resources/read' ? undefined : readName(view, asked);
  const trace = { server: parts?.server ?? '', tool: parts?.rest ?? asked };
  auditCall(
    { view, invocation, trace, origin: view.outlook, startedAt: performance.now() },
    { outcome: 'limited', reason },
  );
}
