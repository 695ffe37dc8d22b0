import type { IncomingMessage } from 'node:http';
import { isCall, targetOf } from '../../gateway/invocation';
import { RPC, RpcError, type JsonObject } from '../../model/mcp';
import { memoByObject } from '../../platform/memo';
import { paramHeaders } from '../../upstream/session/param-headers';
import { assertSupported, type Envelope } from '../mcp/envelope';
import type { InboundRequest } from '../mcp/wire';
import { header } from './request';

// In the modern era, headers repeat parts of the body for proxies to route by. The two must agree.

export function checkStandardHeaders(
  http: IncomingMessage,
  { method, params }: InboundRequest,
  envelope: Envelope,
): void {
  check(http, 'mcp-protocol-version', envelope.version);
  assertSupported(envelope);
  check(http, 'mcp-method', method);
  if (isCall(method)) check(http, 'mcp-name', targetOf(params));
}

/** Few tools do. */
const mayMirror = memoByObject((inputSchema: JsonObject) => JSON.stringify(inputSchema).includes('"x-mcp-header"'));

export function checkParamHeaders(http: IncomingMessage, inputSchema: JsonObject, input: unknown): void {
  if (!mayMirror(inputSchema)) return;
  for (const [name, value] of Object.entries(paramHeaders(inputSchema, input))) {
    check(http, name.toLowerCase(), decode(value));
  }
}

function check(http: IncomingMessage, name: string, expected: string | undefined): void {
  const sent = header(http, name);
  if (expected === undefined || (sent !== undefined && decode(sent) === expected)) return;
  const fault = sent === undefined ? 'is missing' : 'does not match the body';
  throw new RpcError(RPC.headerMismatch, `The ${name} header ${fault}.`);
}

/** A value that a header cannot carry comes in Base64. Anything but the exact encoding matches nothing. */
function decode(value: string): string | undefined {
  const encoded = /^=\?base64\?(.*)\?=$/.exec(value)?.[1];
  if (encoded === undefined) return value;
  const bytes = Buffer.from(encoded, 'base64');
  return bytes.toString('base64') === encoded ? bytes.toString() : undefined;
}
