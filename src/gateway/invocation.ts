import { CALL_METHODS, type JsonObject, type Tool } from '../model/mcp';
import { isText } from '../platform/long-integers';

/** A request that is governed, counted and audited. */
export interface Invocation {
  method: 'tools/call' | 'prompts/get' | 'resources/read';
  /** MCP's params, with the name or URI as the agent knows it. */
  params: JsonObject;
  callId?: string;
  /** A route's own check of the request against the tool's definition. Throws to refuse it. */
  check?(definition: Tool): void | Promise<void>;
}

export function isCall(method: string): method is Invocation['method'] {
  return CALL_METHODS.has(method);
}

/** The tool, prompt or resource that a request names. */
export function targetOf(params: JsonObject | undefined): string | undefined {
  const target = params?.name ?? params?.uri;
  return isText(target) ? target : undefined;
}
