import { setMaxListeners } from 'node:events';
import type { Dispatcher } from 'undici';
import type { Variables } from '../../model/connection';
import { HubError, messageOf } from '../../model/errors';
import { IMPLEMENTATION } from '../../model/product';
import type { Dispatchers } from './dispatchers';
import { proxyFor, type EditorProxy } from './proxy';

const MAX_REDIRECTS = 5;
const USER_AGENT = `${IMPLEMENTATION.name}/${IMPLEMENTATION.version}`;

export interface Outgoing {
  method: string;
  /** Names are in lower case. */
  headers: Record<string, string>;
  body: string | undefined;
  signal: AbortSignal | undefined;
}

export type Reply = Dispatcher.ResponseData;

/** Follows redirects only within the origin. Any other is returned as it came, so nothing is sent where it points. */
export type Send = (url: URL, request: Outgoing) => Promise<Reply>;

interface Route {
  origin: string;
  editorProxy: EditorProxy;
  proxy: URL | undefined;
  dispatcher: Dispatcher;
}

/** The hub's only way out. */
export class Network {
  editorProxy: EditorProxy;
  private dispatchers: Dispatchers | undefined;

  async sender(variables: Variables): Promise<Send> {
    const { Dispatchers } = await import('./dispatchers');
    const dispatchers = (this.dispatchers ??= new Dispatchers());
    let route: Route | undefined;

    const sendOnce: Send = async (url, { method, headers, body, signal }) => {
      if (route?.origin !== url.origin || route.editorProxy !== this.editorProxy) {
        const { editorProxy } = this;
        const proxy = proxyFor(url, variables, editorProxy);
        route = { origin: url.origin, editorProxy, proxy, dispatcher: dispatchers.get(url, proxy, variables) };
      }
      const { origin, proxy, dispatcher } = route;
      try {
        return await dispatcher.request({
          origin,
          path: url.pathname + url.search,
          method,
          headers: { 'user-agent': USER_AGENT, ...headers },
          body,
          signal,
          // Streams and slow tools stay quiet for as long as they like. Time-outs are the caller's, by signal.
          headersTimeout: 0,
          bodyTimeout: 0,
        });
      } catch (error) {
        throw signal?.aborted ? error : unreachable(url, proxy, error);
      }
    };

    return async (url, request) => {
      // Every call on a connection listens to that connection's one signal.
      if (request.signal) setMaxListeners(0, request.signal);
      let current = url;
      for (let redirects = 0; ; redirects++) {
        const reply = await sendOnce(current, request);
        const next = redirectTarget(reply, current);
        const keepsMethod = request.method === 'GET' || reply.statusCode >= 307;
        if (!next || !keepsMethod || !isSameService(current, next) || redirects === MAX_REDIRECTS) return reply;
        discard(reply);
        current = next;
      }
    };
  }

  async close(): Promise<void> {
    await this.dispatchers?.destroy();
  }
}

export function headerOf({ headers }: Reply, name: string): string | undefined {
  const value = headers[name];
  return Array.isArray(value) ? value.join(', ') : value;
}

export function redirectTarget(reply: Reply, from: URL): URL | undefined {
  const location = [301, 302, 303, 307, 308].includes(reply.statusCode) ? headerOf(reply, 'location') : undefined;
  return location === undefined ? undefined : (URL.parse(location, from.href) ?? undefined);
}

/** Frees the connection behind a reply whose body is of no use, without waiting on a body that never ends. */
export function discard({ body }: Reply): void {
  body.dump({ limit: 64 * 1024, signal: AbortSignal.timeout(1000) }).catch(() => {});
}

/** The same origin, or the same host's step from plain HTTP up to HTTPS. */
function isSameService(from: URL, to: URL): boolean {
  return from.origin === to.origin || (from.port === '' && to.origin === `https://${from.host}`);
}

function unreachable(url: URL, proxy: URL | undefined, error: unknown): HubError {
  const cause: unknown = error instanceof AggregateError ? error.errors[0] : error;
  const reason = messageOf(cause);
  const advice = /certificate/i.test(reason)
    ? "If you trust it, add its authority to the system's certificates or to NODE_EXTRA_CA_CERTS."
    : `Check the URL${proxy ? ', the proxy settings' : ''} and that the server is running.`;
  const way = proxy ? ` through the proxy ${proxy.host}` : '';
  return new HubError('upstream', `The request to ${url.host}${way} failed: ${reason}. ${advice}`, { cause });
}
