import type { Parts } from '../../gateway/lists';
import { UnknownName } from '../../gateway/targets';
import { HubError, messageOf, type ErrorCode } from '../../model/errors';
import { isJsonObject, metaOf, RPC, RpcError, type JsonObject } from '../../model/mcp';
import { IMPLEMENTATION } from '../../model/product';
import { stringifyRelayed } from '../../platform/long-integers';
import { memoByObject } from '../../platform/memo';
import { META } from './wire';

/** How the two eras of the protocol put the same answer. */
export interface Era {
  result(method: string, result: JsonObject): JsonObject;
  /** The JSON of a list's items, with commas between. Each part is serialized once, for all agents. */
  listItems(parts: Parts<JsonObject>): Buffer[];
  /** What follows the last item, to the end of the response. */
  listTail: Buffer;
  error(error: unknown): RpcError;
}

// Lists depend on the caller's token, and can change at any time.
const UNCACHED = { ttlMs: 0, cacheScope: 'private' };
const SERVER_INFO = { [META.serverInfo]: IMPLEMENTATION };

export const LEGACY: Era = {
  result(_method, result) {
    const { structuredContent, content } = result;
    if (structuredContent === undefined || isJsonObject(structuredContent)) return result;
    // Only the modern era allows other values there, and older clients reject the whole result for one.
    const hasContent = Array.isArray(content) && content.length > 0;
    return {
      ...result,
      content: hasContent ? content : [{ type: 'text', text: stringifyRelayed(structuredContent) }],
      structuredContent: { result: structuredContent },
    };
  },
  listTail: Buffer.from(']}}'),
  listItems: itemWriter((item) => {
    const { outputSchema, ...rest } = item;
    return isJsonObject(outputSchema) && outputSchema.type !== 'object' ? rest : item;
  }),
  error: toRpcError,
};

export const MODERN: Era = {
  result(method, result) {
    const cacheable = method === 'server/discover' || (method === 'resources/read' && !result.resultType);
    return {
      resultType: 'complete',
      ...result,
      ...(cacheable && { ...UNCACHED, ttlMs: result.ttlMs ?? 0 }),
      _meta: result._meta ? { ...metaOf(result), ...SERVER_INFO } : SERVER_INFO,
    };
  },
  listTail: Buffer.from(`],${JSON.stringify({ resultType: 'complete', ...UNCACHED, _meta: SERVER_INFO }).slice(1)}}`),
  listItems: itemWriter(({ execution: _tasks, ...item }) => item),
  error(thrown) {
    const error = toRpcError(thrown);
    return error.code === RPC.resourceNotFound ? new RpcError(RPC.invalidParams, error.message, error.data) : error;
  },
};

function itemWriter(adapt: (item: JsonObject) => JsonObject): Era['listItems'] {
  const afterComma = memoByObject((part: readonly JsonObject[]) =>
    Buffer.from(`,${JSON.stringify(part.map(adapt)).slice(1, -1)}`),
  );
  return (parts) => parts.map((part, index) => (index === 0 ? afterComma(part).subarray(1) : afterComma(part)));
}

const RPC_CODES: Partial<Record<ErrorCode, number>> = {
  invalid: RPC.invalidParams,
  'not-found': RPC.invalidParams,
  ambiguous: RPC.invalidParams,
  forbidden: RPC.invalidParams,
  disabled: RPC.invalidParams,
  timeout: RPC.timeout,
};

function toRpcError(error: unknown): RpcError {
  if (error instanceof RpcError) return error;
  if (error instanceof UnknownName && error.uri) {
    return new RpcError(RPC.resourceNotFound, error.message, { uri: error.uri });
  }
  if (!(error instanceof HubError)) return new RpcError(RPC.internalError, messageOf(error));
  return new RpcError(RPC_CODES[error.code] ?? RPC.internalError, error.message, { reason: error.code });
}
