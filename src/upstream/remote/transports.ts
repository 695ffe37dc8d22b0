import {
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type FetchLike,
  type Transport,
} from '@modelcontextprotocol/client';
import type { Redactor } from '../../activity/redactor';
import type { Link } from './link';
import type { Grant } from './oauth/grant';
import { serviceFetch } from './service-fetch';

/** Leaves redirects to our fetch, which keeps to the origin. */
const redirectPolicy = 'follow';

export function transportFor(
  kind: Link['transport'],
  link: Link,
  grant: Grant | undefined,
  redactor: Redactor,
): Transport {
  const fetch = serviceFetch(link, grant, redactor);
  const { url } = link.address;
  return kind === 'http' ? new StreamableHTTPClientTransport(url, { fetch, redirectPolicy }) : sseTransport(url, fetch);
}

/** The SDK's keeps only the text of an error that stops it from starting. This one rejects with the error itself. */
function sseTransport(url: URL, fetch: FetchLike): Transport {
  let failure: unknown;
  const recordingFetch: FetchLike = (input, init) =>
    fetch(input, init).catch((error: unknown) => {
      failure = error;
      throw error;
    });
  const transport = new SSEClientTransport(url, { fetch: recordingFetch, redirectPolicy });
  const start = transport.start.bind(transport);
  transport.start = () =>
    start().catch(async (error: unknown) => {
      // Left open, its event source would keep trying by itself.
      await transport.close();
      throw failure ?? error;
    });
  return transport;
}
