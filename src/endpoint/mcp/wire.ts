import { z } from 'zod';
import { HubError, messageOf } from '../../model/errors';
import { LIMITS } from '../../model/limits';
import { isJsonObject, RPC, RpcError, type JsonObject } from '../../model/mcp';
import { isText, roundLongIntegers, stringifyRelayed } from '../../platform/long-integers';
import { parseRelayedJson } from '../../platform/relayed-json';

export const MODERN_VERSION = '2026-07-28';
/** Newest first. */
export const LEGACY_VERSIONS = ['2025-11-25', '2025-06-18', '2025-03-26', '2024-11-05'] as const;

export const META = {
  protocolVersion: 'io.modelcontextprotocol/protocolVersion',
  clientInfo: 'io.modelcontextprotocol/clientInfo',
  clientCapabilities: 'io.modelcontextprotocol/clientCapabilities',
  logLevel: 'io.modelcontextprotocol/logLevel',
  serverInfo: 'io.modelcontextprotocol/serverInfo',
  subscriptionId: 'io.modelcontextprotocol/subscriptionId',
} as const;

export const TOO_LARGE = `A message may be at most ${LIMITS.messageBytes / 2 ** 20} MiB.`;

/** Checks without copying, as params can be large and are relayed as they are. */
export const relayedObjectSchema = z.custom<JsonObject>(isJsonObject, 'Expected an object');

/** `z.string()` alone would take a long integer too. */
export const textSchema = z.string().refine(isText, 'Expected a string');

export const clientInfoSchema = z.object({ name: textSchema }).optional();

const MAX_NAME_LENGTH = 200;
const MAX_CAPABILITIES_KIB = 16;

/** What a client says of itself. It is bounded, as it is kept for as long as the conversation lasts. */
export interface ClientClaims {
  clientName: string | undefined;
  capabilities: JsonObject;
  /** The capabilities as JSON. */
  declared: string;
}

export function readClient(info: z.infer<typeof clientInfoSchema>, given: JsonObject): ClientClaims {
  const capabilities = roundLongIntegers(given);
  const declared = JSON.stringify(capabilities);
  if (declared.length > MAX_CAPABILITIES_KIB * 1024) {
    throw new RpcError(RPC.invalidParams, `A client's capabilities may take at most ${MAX_CAPABILITIES_KIB} KiB.`);
  }
  return { clientName: info?.name.slice(0, MAX_NAME_LENGTH), capabilities, declared };
}

const idSchema = z.union([z.number(), z.string()]);
export type RequestId = z.infer<typeof idSchema>;

const messageSchema = z.object({
  jsonrpc: z.literal('2.0'),
  id: idSchema.nullish(),
  method: textSchema.optional(),
  // Some clients write what is not set as null.
  params: relayedObjectSchema.nullish(),
  result: relayedObjectSchema.optional(),
  error: z.object({ code: z.number(), message: z.string(), data: z.unknown().optional() }).optional(),
});

export interface InboundRequest {
  kind: 'request';
  id: RequestId;
  method: string;
  params: JsonObject;
  text: string;
}

export type Inbound =
  | InboundRequest
  | { kind: 'notification'; method: string; params: JsonObject; text: string }
  | { kind: 'response'; id: RequestId | undefined; outcome: JsonObject | RpcError; text: string };

class MalformedMessage extends RpcError {
  constructor(readonly id: RequestId | undefined) {
    super(RPC.invalidRequest, 'The message is not a JSON-RPC 2.0 request, notification or response.');
  }
}

/** The id to answer a failure under. On a shared stream, a client that does not get its own waits for ever. */
export function idToAnswer(message: Inbound | undefined, failure: unknown): RequestId | null {
  if (message?.kind === 'request') return message.id;
  return failure instanceof MalformedMessage ? (failure.id ?? null) : null;
}

/** Throws the `RpcError` to answer with. */
export function parseInbound(text: string): Inbound {
  let json: unknown;
  try {
    json = parseRelayedJson(text);
  } catch (error) {
    // The parser's own message quotes the input, which may hold a secret.
    throw new RpcError(RPC.parseError, error instanceof HubError ? messageOf(error) : 'The message is not valid JSON.');
  }
  if (Array.isArray(json)) {
    throw new RpcError(RPC.invalidRequest, 'Batches are not supported. Send one message at a time.');
  }

  const { id, method, params: given, result, error } = messageSchema.safeParse(json).data ?? {};
  const params = given ?? {};
  if (method !== undefined && id === undefined) return { kind: 'notification', method, params, text };
  if (method !== undefined && id !== undefined && id !== null) return { kind: 'request', id, method, params, text };
  const outcome = error ? new RpcError(error.code, error.message, error.data) : result;
  if (outcome) return { kind: 'response', id: id ?? undefined, outcome, text };
  throw new MalformedMessage(isJsonObject(json) && 'method' in json ? idSchema.safeParse(json.id).data : undefined);
}

export function errorFrame(id: RequestId | null, { code, message, data }: RpcError): string {
  return stringifyRelayed({ jsonrpc: '2.0', id, error: { code, message, data } });
}
