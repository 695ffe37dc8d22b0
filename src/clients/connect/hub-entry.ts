import { agentSchema, EDITOR_AGENT_ID, OWNER_AGENT_ID, type Agent } from '../../model/agent';
import type { Connection } from '../../model/connection';
import type { Via } from '../../model/control/clients';
import { HubError } from '../../model/errors';
import type { JsonObject } from '../../model/mcp';
import { CLIENT_ENTRY_NAME } from '../../model/product';
import type { Registry } from '../../model/registry';
import { serviceDraftSchema } from '../../model/service';
import { freeSlug, slugify } from '../../model/slug';
import { formatTemplate } from '../../model/template';
import { hashToken, issueToken } from '../../registry/agents';
import { loadSyntax, tableAt } from '../config/syntax';
import type { ClientsDeps } from '../deps';
import type { ClientDescription } from '../description';
import type { OwnEntry } from '../entries/own-entry';
import { writeEntry } from '../entries/write-entry';
import { commonForm } from '../known-clients';

/** Roo Code accepts no more. */
const LONGEST_TIMEOUT_MS = 3_600_000;
/** The fields that say how to reach the hub, or not to, and those that only a command or only a URL may have. */
const ADDRESS = /^(type|transport(Type)?|command|args|(http|server)?url|bearer_token_env_var|(en|dis)abled)$/i;
const WAY_BOUND = /^env|^cwd$|headers|auth/i;

/** An agent that holds everything, with an id that is free. It is not stored yet. */
export function newAgent({ agents }: Registry, id: string, name: string, client?: string): Agent {
  const free = freeSlug(slugify(id), [OWNER_AGENT_ID, EDITOR_AGENT_ID, ...agents.map((agent) => agent.id)]);
  const isNameTaken = agents.some((agent) => agent.name === name);
  return agentSchema.parse({ id: free, name: isNameTaken ? free : name, client, allow: ['*'] });
}

export function agentBehind(own: OwnEntry, { agents }: Registry): Agent | undefined {
  if (own.via === 'stdio') return agents.find(({ id, name }) => id === own.agent || name === own.agent);
  return agents.find(({ tokenHash }) => own.token !== undefined && tokenHash === hashToken(own.token));
}

/** The entry that leads a tool to the hub: over HTTP if there is a token, and otherwise through the bridge. */
export async function hubEntry(
  deps: ClientsDeps,
  client: ClientDescription,
  { agent, token, workspace }: { agent: string; token?: string; workspace?: string },
): Promise<JsonObject> {
  const literal = (text: string): string => formatTemplate([text]);
  let connection: Partial<Connection>;
  if (token === undefined) {
    const { command, args } = await deps.launcher();
    connection = {
      transport: 'stdio',
      command: literal(command),
      args: [...args, 'bridge', '--agent', agent].map(literal),
    };
  } else {
    connection = { transport: 'http', url: deps.endpointUrl(workspace), headers: { Authorization: `Bearer ${token}` } };
  }
  const limits = { timeoutMs: timeoutFor(client, deps.store.current) };
  const entry = writeEntry(serviceDraftSchema.parse({ slug: CLIENT_ENTRY_NAME, connection, limits }), client, () => {});
  if (!entry) throw new HubError('invalid', `${client.name} cannot reach a server over HTTP. Use the bridge (stdio).`);
  return token === undefined ? entry : { ...entry, ...client.hubFields };
}

/** `entry` with what the user or the tool has added to the one that it replaces, such as approvals and filters. */
export function keepingAdditions(entry: JsonObject, earlier: JsonObject, { keys }: ClientDescription): JsonObject {
  const isSameWay = 'command' in entry === 'command' in earlier;
  const additions = Object.entries(earlier).filter(
    ([key]) => !ADDRESS.test(key) && (isSameWay || !WAY_BOUND.test(key)),
  );
  const kept = { ...entry, ...Object.fromEntries(additions) };
  if (keys.headers in entry) kept[keys.headers] = { ...tableAt(kept, keys.headers), ...tableAt(entry, keys.headers) };
  const timeout = keys.timeout?.key;
  if (timeout && Number(entry[timeout]) > Number(kept[timeout])) kept[timeout] = entry[timeout];
  return kept;
}

/** Every call now passes through one entry, whose default time-out would cut short a server that was given longer. */
function timeoutFor({ defaultTimeoutMs = Infinity }: ClientDescription, { services }: Registry): number | undefined {
  const longest = Math.max(...services.map(({ enabled, limits }) => (enabled && limits.timeoutMs) || 0));
  return longest > defaultTimeoutMs ? Math.min(longest, LONGEST_TIMEOUT_MS) : undefined;
}

/** Makes an agent, and gives the entry for the user to paste. */
export async function readyEntry(
  deps: ClientsDeps,
  known: ClientDescription | undefined,
  { name, workspace, via }: { name?: string; workspace?: string; via?: Via },
): Promise<{ agent: string; text: string }> {
  const client = known ?? commonForm;
  // The tool's plain id is left for Connect.
  const label = name?.trim() || (known ? `${known.name} (by hand)` : 'Other tool');
  const agent = newAgent(deps.store.current, label, label, known?.id);
  const overHttp = via ? via === 'http' : client.types.http !== undefined;
  const entry = await hubEntry(deps, client, {
    agent: agent.id,
    token: overHttp ? issueToken(agent) : undefined,
    workspace,
  });
  const syntax = await loadSyntax(client.syntax);
  deps.store.update(({ agents }) => void agents.push(agent));
  return { agent: agent.id, text: syntax.format({ [client.wrapper]: { [CLIENT_ENTRY_NAME]: entry } }) };
}
