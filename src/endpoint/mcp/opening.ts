import { z } from 'zod';
import { relayedCapabilities } from '../../gateway/greeting';
import type { Visitor } from '../../gateway/outlook';
import { toPath } from '../../gateway/roots';
import { parseInput } from '../../model/errors';
import type { JsonObject } from '../../model/mcp';
import type { SessionRecord } from './session-store';
import { clientInfoSchema, LEGACY_VERSIONS, readClient, relayedObjectSchema } from './wire';

const MAX_ROOTS = 256;

export const rootListSchema = z
  .array(z.union([z.string(), z.object({ uri: z.string() }).transform(({ uri }) => uri)]))
  .max(MAX_ROOTS)
  .transform(onlyPaths);

const initializeSchema = z.object({
  protocolVersion: z.string(),
  capabilities: relayedObjectSchema.default({}),
  clientInfo: clientInfoSchema,
  // Not part of MCP, but clients that grew out of the Language Server Protocol send them.
  rootUri: z.string().optional().catch(undefined),
  workspaceFolders: rootListSchema.catch([]),
});

/** Who is at the other end, before MCP has said anything. */
export type Arrival = Omit<Visitor, 'capabilities'>;

/** Reads an `initialize` request. A version that the hub does not know is answered with its newest. */
export function openingRecord({ agentId, only, claims }: Arrival, params: JsonObject): SessionRecord {
  const { protocolVersion, capabilities, clientInfo, rootUri, workspaceFolders } = parseInput(initializeSchema, params);
  const client = readClient(clientInfo, capabilities);
  return {
    version: 1,
    agentId,
    only,
    claims: { ...claims, initialize: [...onlyPaths(rootUri ? [rootUri] : []), ...workspaceFolders] },
    protocolVersion: LEGACY_VERSIONS.find((known) => known === protocolVersion) ?? LEGACY_VERSIONS[0],
    clientName: client.clientName,
    capabilities: relayedCapabilities(client.capabilities),
    subscriptions: [],
  };
}

function onlyPaths(claimed: string[]): string[] {
  return claimed.filter((each) => toPath(each) !== undefined);
}
