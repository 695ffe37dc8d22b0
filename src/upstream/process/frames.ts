import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { isJsonObject, RPC, type JsonObject } from '../../model/mcp';
import { stringifyRelayed } from '../../platform/long-integers';
import { parseRelayedJson } from '../../platform/relayed-json';

/**
 * The messages in one line of a server's stdout: none for a banner or a log line, several for a batch. Throws only if
 * the line is a message that nests too deep.
 */
export function messagesIn(line: string): JSONRPCMessage[] {
  const text = line.trim();
  if (!/^[{[]/.test(text) || !text.includes('"jsonrpc"')) return [];
  let value: unknown;
  try {
    value = parseRelayedJson(text);
  } catch (error) {
    if (error instanceof SyntaxError) return [];
    throw error;
  }
  if (Array.isArray(value)) return value.flatMap((item) => toMessage(item) ?? []);
  const message = toMessage(value);
  return message ? [message] : [];
}

/** The SDK drops a message with a stray or null field, which would leave its call waiting. So the frame is rebuilt. */
function toMessage(value: unknown): JSONRPCMessage | undefined {
  if (!isJsonObject(value) || value.jsonrpc !== '2.0') return undefined;
  const { jsonrpc, id, method, params, result, error } = value;
  const hasId = typeof id === 'string' || typeof id === 'number';
  if (typeof method === 'string') {
    return { jsonrpc, ...(hasId && { id }), method, ...(isJsonObject(params) && { params: withSoundMeta(params) }) };
  }
  if (!hasId) return undefined;
  if (isJsonObject(error)) {
    const code = Number.isSafeInteger(error.code) ? Number(error.code) : RPC.internalError;
    const message = typeof error.message === 'string' ? error.message : stringifyRelayed(error);
    return { jsonrpc, id, error: { ...error, code, message } };
  }
  if (isJsonObject(result)) return { jsonrpc, id, result: withSoundMeta(result) };
  const message = typeof error === 'string' ? error : 'The service answered with neither a result object nor an error.';
  return { jsonrpc, id, error: { code: RPC.internalError, message } };
}

function withSoundMeta(body: JsonObject): JsonObject {
  if (body._meta === undefined || isJsonObject(body._meta)) return body;
  const { _meta, ...rest } = body;
  return rest;
}
