import { z } from 'zod';
import { describeIssue } from '../../model/errors';
import { logLevelSchema, metaOf, RPC, RpcError, type JsonObject } from '../../model/mcp';
import { clientInfoSchema, META, MODERN_VERSION, readClient, relayedObjectSchema, type ClientClaims } from './wire';

const envelopeSchema = z.object({
  [META.protocolVersion]: z.string(),
  [META.clientCapabilities]: relayedObjectSchema,
  [META.clientInfo]: clientInfoSchema,
  [META.logLevel]: logLevelSchema.optional(),
});

/** What a modern request says in place of a session. */
export interface Envelope {
  version: string;
  client: ClientClaims;
  logLevel: string | undefined;
}

export function claimsEnvelope(params: JsonObject): boolean {
  return metaOf(params)?.[META.protocolVersion] !== undefined;
}

export function readEnvelope(params: JsonObject): Envelope {
  const { data, error } = envelopeSchema.safeParse(params._meta ?? {});
  if (error) throw new RpcError(RPC.invalidParams, `Invalid _meta: ${error.issues.map(describeIssue).join('; ')}`);
  return {
    version: data[META.protocolVersion],
    client: readClient(data[META.clientInfo], data[META.clientCapabilities]),
    logLevel: data[META.logLevel],
  };
}

export function assertSupported({ version }: Envelope): void {
  if (version === MODERN_VERSION) return;
  const data = { supported: [MODERN_VERSION], requested: version };
  throw new RpcError(RPC.unsupportedVersion, `Unsupported protocol version: ${version}`, data);
}

const HOP_BY_HOP = new Set<string>([...Object.keys(envelopeSchema.shape), 'progressToken']);

/** A request's params, less what concerns only the link between the agent and the hub. */
export function relayedParams(params: JsonObject): JsonObject {
  if (!('_meta' in params || 'requestState' in params)) return params;
  const { _meta, requestState: _handle, ...rest } = params;
  const meta = metaOf(params) ?? {};
  const relayed = Object.keys(meta).filter((key) => !HOP_BY_HOP.has(key));
  return relayed.length > 0 ? { ...rest, _meta: Object.fromEntries(relayed.map((key) => [key, meta[key]])) } : rest;
}
