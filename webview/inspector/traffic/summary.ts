import { z } from 'zod';
import { OWNER_AGENT_ID } from '../../../src/model/agent';
import { jsonObjectSchema } from '../../../src/model/mcp';
import type { PlacedEntry } from '../../../src/model/webview';
import type { CallState, CallSummary } from '../../ui/call-row';
import { tryParseJson } from '../../ui/json-text';
import type { CallRequest } from '../call/entries';
import type { Exchange } from './traffic-log';

export function stateOf({ opening, reply, lost }: Exchange): CallState {
  const { kind, blockedBy, failed } = reply ?? opening;
  if (blockedBy !== undefined) return 'blocked';
  if (failed) return 'failed';
  if (kind === 'request') return lost ? 'unanswered' : 'pending';
  return kind === 'response' ? 'ok' : 'notification';
}

export function summarize(exchange: Exchange): CallSummary {
  const { opening, reply } = exchange;
  return {
    state: stateOf(exchange),
    title: opening.target ?? opening.method ?? 'Reply',
    route: routeOf(opening, opening.service ?? reply?.service),
    remark: remarkOn(exchange),
    time: opening.time,
    durationMs: reply && Math.max(0, reply.time - opening.time),
  };
}

const errorSchema = z.object({ error: z.object({ message: z.string() }) });

function remarkOn({ opening, reply }: Exchange): string | undefined {
  const { blockedBy, failed, text } = reply ?? opening;
  if (failed || blockedBy) return blockedBy ?? errorSchema.safeParse(tryParseJson(text)).data?.error.message;
  return opening.method === 'tools/call' ? undefined : opening.target && opening.method;
}

export function agentLabel(agent: string): string {
  return agent === OWNER_AGENT_ID ? 'you' : agent;
}

function routeOf({ side, direction, agent = 'agent' }: PlacedEntry, service: string | undefined): string {
  const [near, far] = side === 'agent' ? [service || 'hub', agentLabel(agent)] : ['hub', service ?? 'service'];
  return direction === 'received' ? `${far} → ${near}` : `${near} → ${far}`;
}

/** Both messages as one JSON document. One that was cut stands in it as a string. */
export function exchangeJson({ opening, reply }: Exchange): string {
  const members = [opening, reply].flatMap((entry) => {
    if (!entry) return [];
    return `"${entry.kind}":${tryParseJson(entry.text) === undefined ? JSON.stringify(entry.text) : entry.text}`;
  });
  return `{${members.join(',')}}`;
}

const KINDS = new Map<string | undefined, CallRequest['kind']>([
  ['tools/call', 'tool'],
  ['prompts/get', 'prompt'],
  ['resources/read', 'resource'],
]);

const requestSchema = z.object({
  params: z.object({ name: z.string().optional(), uri: z.string().optional(), arguments: jsonObjectSchema.optional() }),
});

/** The same call again, by the same agent in the same folder. A message that was cut cannot be replayed. */
export function replayOf({ opening }: Exchange): CallRequest | undefined {
  const { method, text, side, service, agent = OWNER_AGENT_ID, root } = opening;
  const kind = KINDS.get(method);
  const params = requestSchema.safeParse(tryParseJson(text)).data?.params;
  const name = params?.name ?? params?.uri;
  if (!kind || !params || name === undefined) return undefined;
  // Services, and agents on a service's own endpoint, use its own names, which may look like another's published ones.
  const prefixed = side === 'agent' && (name.startsWith(`${service}__`) || name.startsWith(`${service}.`));
  const isOwnName = kind !== 'resource' && service && !prefixed;
  return { kind, name: isOwnName ? `${service}.${name}` : name, arguments: params.arguments ?? {}, agent, root };
}
