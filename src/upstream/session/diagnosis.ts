import { SdkError, SdkErrorCode, SdkHttpError, SseError } from '@modelcontextprotocol/client';
import { z } from 'zod';
import { hasErrorCode, HubError, messageOf } from '../../model/errors';
import { RpcError } from '../../model/mcp';
import { parseRelayedJson } from '../../platform/relayed-json';
import { NotDelivered } from '../errors';
import { serviceError } from './service-client';

const NEVER_CONNECTED = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'EHOSTUNREACH', 'UND_ERR_CONNECT_TIMEOUT'];
const REASON_LENGTH = 500;

const errorBodySchema = z.object({
  jsonrpc: z.literal('2.0'),
  error: z.object({ code: z.int(), message: z.string(), data: z.unknown().optional() }),
});

/** What a failed request says about the request and about the connection. */
export type Diagnosis =
  /** The service's own answer. */
  | { kind: 'answer'; error: RpcError }
  /** The hub's own verdict, such as a needed sign-in. */
  | { kind: 'hub'; error: HubError }
  /** The service no longer knows the session, and did not run the request. */
  | { kind: 'expired' }
  | { kind: 'unreachable' }
  /** This request failed, but the connection is sound. */
  | { kind: 'refused' }
  | { kind: 'broken' };

export function diagnose(error: unknown, hasSession: boolean): Diagnosis {
  const answer = serviceError(error);
  if (answer) return { kind: 'answer', error: answer };
  const causes = causesOf(error);
  const own = causes.find((cause) => cause instanceof HubError);
  if (own && (own instanceof NotDelivered || own.code !== 'upstream')) return { kind: 'hub', error: own };
  if (causes.some((cause) => hasErrorCode(cause, ...NEVER_CONNECTED))) return { kind: 'unreachable' };

  const status = httpStatusOf(error);
  if (status === undefined) {
    const badResult = hasErrorCode(error, SdkErrorCode.InvalidResult, SdkErrorCode.UnsupportedResultType);
    return { kind: badResult ? 'refused' : 'broken' };
  }
  // The specification asks for 404, but servers written after the SDK's examples answer 400.
  const lostSession = status === 404 || (status === 400 && /session|not initialized/i.test(messageOf(error)));
  if (hasSession && lostSession) return { kind: 'expired' };
  if (status >= 500 || status === 401) return { kind: 'broken' };
  const body = errorInBody(error);
  return body ? { kind: 'answer', error: body } : { kind: 'refused' };
}

/** Whether the service was there but turned down the way it was approached, so that another may work. */
export function isRefusal(error: unknown): boolean {
  const status = httpStatusOf(error);
  if (status !== undefined) return ![401, 407, 429].includes(status);
  if (causesOf(error).some((cause) => cause instanceof SyntaxError)) return true;
  const unusable = [SdkErrorCode.ClientHttpUnexpectedContent, SdkErrorCode.RequestTimeout];
  return serviceError(error) !== undefined || causesOf(error).some((cause) => hasErrorCode(cause, ...unusable));
}

/** In a few words. `scrub` comes before the cut, which could leave half of a secret. */
export function describeFailure(error: unknown, scrub: (text: string) => string): string {
  const status = httpStatusOf(error);
  // "fetch failed" says nothing; its innermost cause does.
  const causes = causesOf(error);
  const text = messageOf(causes.find((cause) => cause instanceof HubError) ?? causes.at(-1) ?? error);
  const reason = scrub(text.replace(/^Error POSTing to endpoint.*?: ?/, '')).replaceAll(/\s+/g, ' ');
  const words = [status === undefined ? '' : `HTTP ${status}`, reason.trim().slice(0, REASON_LENGTH)];
  return words.filter(Boolean).join(', ').replace(/\.$/, '');
}

function httpStatusOf(error: unknown): number | undefined {
  if (error instanceof SdkHttpError) return error.status;
  if (error instanceof SseError) return error.code;
  // The SSE transport gives a failed POST's status only in words.
  const status = error instanceof SdkError ? undefined : /^Error POSTing.*?\(HTTP (\d+)\)/.exec(messageOf(error))?.[1];
  return status === undefined ? undefined : Number(status);
}

function errorInBody(error: unknown): RpcError | undefined {
  try {
    const text = error instanceof SdkHttpError ? String(error.data.text) : '';
    const { code, message, data } = errorBodySchema.parse(parseRelayedJson(text)).error;
    return new RpcError(code, message, data);
  } catch {
    return undefined;
  }
}

function causesOf(error: unknown): Error[] {
  const causes = new Set(error instanceof Error ? [error] : []);
  for (const cause of causes) {
    const inner: unknown = cause instanceof AggregateError ? cause.errors[0] : cause.cause;
    if (inner instanceof Error) causes.add(inner);
  }
  return [...causes];
}
