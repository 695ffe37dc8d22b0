import { STATUS_CODES } from 'node:http';
import type { FetchLike } from '@modelcontextprotocol/client';
import { restoreLongIntegers } from '../../platform/long-integers';
import { parseRelayedJson } from '../../platform/relayed-json';
import { dataOf, readBody, readEvents, withMarkedIntegers } from './bodies';
import { headerOf, type Outgoing, type Reply, type Send } from './network';

/** For documents: metadata, tokens, listings. The body is read whole, within the size limit. */
export function documentFetch(send: Send): FetchLike {
  return async (url, init) => {
    const reply = await send(new URL(url), outgoing(init));
    return new Response((await readBody(reply.body)) || null, headOf(reply));
  };
}

export function outgoing({ method = 'GET', headers, body, signal }: RequestInit = {}): Outgoing {
  return {
    method,
    headers: Object.fromEntries(headers instanceof Headers ? headers : new Headers(headers)),
    body:
      typeof body === 'string' || body instanceof URLSearchParams ? restoreLongIntegers(body.toString()) : undefined,
    signal: signal ?? undefined,
  };
}

/**
 * A successful reply as the SDK's transports take it. Web streams cost more than all the rest of a call, so only a
 * real stream gets one: an event stream that opens with the answer is handed over as that answer's JSON.
 */
export async function messageResponse(reply: Reply, method: string): Promise<Response> {
  if (!headerOf(reply, 'content-type')?.toLowerCase().startsWith('text/event-stream')) {
    return textResponse(reply, await readBody(reply.body));
  }
  const events = readEvents(reply.body);
  const opening = method === 'POST' ? ((await events.next()).value ?? '') : '';
  const answer = soleAnswerIn(opening);
  if (!answer) return new Response(streamOf(opening, events, reply), headOf(reply));

  void finish(events, reply);
  const response = new Response(null, headOf(reply));
  response.headers.set('content-type', 'application/json');
  return Object.assign(response, { json: () => Promise.resolve(answer) });
}

export function textResponse(reply: Reply, text: string): Response {
  return Object.assign(new Response(null, headOf(reply)), {
    text: () => Promise.resolve(text),
    json: async () => parseRelayedJson(text),
  });
}

export function headOf(reply: Reply): ResponseInit {
  const headers = Object.keys(reply.headers).map((name): [string, string] => [name, headerOf(reply, name) ?? '']);
  return { status: reply.statusCode, statusText: STATUS_CODES[reply.statusCode], headers };
}

function soleAnswerIn(events: string): object | undefined {
  const [data, ...more] = dataOf(events);
  if (data === undefined || more.length > 0) return undefined;
  try {
    const message = parseRelayedJson(data);
    return typeof message === 'object' && message && ('result' in message || 'error' in message) ? message : undefined;
  } catch {
    return undefined;
  }
}

/** Reading a stream to its end keeps its connection for the next call. A server that leaves it open is cut off. */
async function finish(events: AsyncGenerator<string, void>, { body }: Reply): Promise<void> {
  const deadline = setTimeout(() => body.destroy(), 1000).unref();
  try {
    while (!(await events.next()).done);
  } catch {
    // The answer is already delivered.
  }
  clearTimeout(deadline);
}

function streamOf(opening: string, events: AsyncGenerator<string, void>, { body }: Reply): ReadableStream<Uint8Array> {
  return new ReadableStream({
    start: (stream) => stream.enqueue(Buffer.from(withMarkedIntegers(opening))),
    async pull(stream) {
      const { done, value } = await events.next();
      if (done) stream.close();
      else stream.enqueue(Buffer.from(withMarkedIntegers(value)));
    },
    cancel: () => void body.destroy(),
  });
}
