import type { FetchLike } from '@modelcontextprotocol/client';
import { z } from 'zod';
import type { OutputOf } from '../../model/control/contract';
import { HubError, messageOf } from '../../model/errors';
import { parseBoundedJson } from '../../platform/json';
import { listingsOf } from './from-registry';
import { serverListSchema, type RegistryEntry, type ServerList } from './server-json';

const PAGE_SIZE = 30;
/** How far one search reads on past pages that offer nothing to install. */
const MAX_PAGES = 5;
const MAX_PAGE_LENGTH = 8 * 1024 * 1024;
const TIMEOUT_MS = 20_000;
const CHECK_SETTING = 'Try again later, or check the mcpRegistryUrl setting.';

/** The specification's `error`, or the `detail` of the official Registry's problem reports. */
const failureSchema = z.object({ error: z.string().optional(), detail: z.string().optional() });

export interface RegistrySearch {
  registryUrl: string;
  query: string;
  cursor?: string;
  /** Must bound the size of what it reads. */
  fetch: FetchLike;
  signal: AbortSignal;
}

export async function searchRegistry(search: RegistrySearch): Promise<OutputOf<'listing.search'>> {
  // The Registry matches one substring of a name. So it gets the longest word, and the others are matched here.
  const [longest = '', ...others] = search.query
    .toLowerCase()
    .split(/\s+/)
    .sort((a, b) => b.length - a.length);
  const mentionsOthers = ({ server: { name, title = '', description = '' } }: RegistryEntry): boolean =>
    others.every((word) => `${name} ${title} ${description}`.toLowerCase().includes(word));

  for (let page = 1, { cursor } = search; ; page++) {
    const { servers, metadata } = await fetchPage(pageUrl(search.registryUrl, longest, cursor), search);
    const listings = servers.filter(mentionsOthers).flatMap(listingsOf);
    cursor = metadata?.nextCursor && metadata.nextCursor !== cursor ? metadata.nextCursor : undefined;
    if (listings.length > 0 || cursor === undefined || page === MAX_PAGES) return { listings, nextCursor: cursor };
  }
}

/** The setting may end in the API's version or in the list's own path, as people copy it from a browser. */
function pageUrl(registryUrl: string, search: string, cursor: string | undefined): URL {
  const url = new URL(registryUrl);
  const path = url.pathname.replace(/\/*(servers\/*)?$/, '');
  url.pathname = `${path}${/\/v0(\.1)?$/.test(path) ? '' : '/v0.1'}/servers`;
  for (const [name, value] of Object.entries({ search, version: 'latest', limit: String(PAGE_SIZE), cursor })) {
    if (value) url.searchParams.set(name, value);
  }
  return url;
}

async function fetchPage(url: URL, { fetch, signal }: RegistrySearch): Promise<ServerList> {
  const registry = `The MCP Registry at ${url.host}`;
  const timeout = AbortSignal.timeout(TIMEOUT_MS);
  let response: Response;
  let body: unknown;
  try {
    const headers = { accept: 'application/json' };
    response = await fetch(url, { headers, signal: AbortSignal.any([signal, timeout]) });
    const text = await response.text();
    if (text.length > MAX_PAGE_LENGTH) throw new Error('its answer is larger than 8 MiB');
    body = jsonIn(text);
  } catch (error) {
    if (signal.aborted) throw new HubError('cancelled', 'The search was cancelled.');
    if (timeout.aborted) throw new HubError('timeout', `${registry} did not answer in time. ${CHECK_SETTING}`);
    const cause = messageOf((error instanceof Error && error.cause) || error);
    throw new HubError('unavailable', `${registry} cannot be read: ${cause}. ${CHECK_SETTING}`, { cause: error });
  }
  if (!response.ok) {
    const { error, detail = error } = failureSchema.safeParse(body).data ?? {};
    const reason = detail ? ` ${JSON.stringify(detail.slice(0, 200))}` : '';
    throw new HubError('upstream', `${registry} answered HTTP ${response.status}${reason}. ${CHECK_SETTING}`);
  }
  const list = serverListSchema.safeParse(body);
  if (list.success) return list.data;
  throw new HubError('upstream', `${registry} answered with something other than a list of servers. ${CHECK_SETTING}`);
}

/** Undefined for a body that is not JSON, such as a proxy's error page. */
function jsonIn(text: string): unknown {
  try {
    return parseBoundedJson(text);
  } catch {
    return undefined;
  }
}
