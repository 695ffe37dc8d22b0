import {
  checkResourceAllowed,
  discoverOAuthServerInfo,
  extractWWWAuthenticateParams,
  type AuthorizationServerMetadata,
  type FetchLike,
} from '@modelcontextprotocol/client';
import { documentFetch, headOf } from '../fetch';
import type { Link } from '../link';
import { discard, type Reply } from '../network';

const REQUEST_TIMEOUT_MS = 30_000;

/** What a service said when it refused a request. */
export interface Challenge {
  /** The token is good, but lacks a scope. */
  lacksScope?: boolean;
  scope?: string;
  resourceMetadataUrl?: URL;
}

/** Who issues a service's tokens. */
export interface Authority {
  server: string;
  metadata?: AuthorizationServerMetadata;
  resource?: string;
  offeredScopes?: string[];
}

/** Undefined for any reply but a refusal that another token could cure. */
export function challengeIn(reply: Reply): Challenge | undefined {
  if (reply.statusCode !== 401 && reply.statusCode !== 403) return undefined;
  const { error, scope, resourceMetadataUrl } = extractWWWAuthenticateParams(new Response(null, headOf(reply)));
  const lacksScope = reply.statusCode === 403;
  return lacksScope && error !== 'insufficient_scope' ? undefined : { lacksScope, scope, resourceMetadataUrl };
}

/** Asks without a token, to hear where the service's tokens come from. A ping opens no session if it gets through. */
export async function provokeChallenge({ address, transport, send }: Link): Promise<Challenge> {
  const { authorization: _, ...headers } = address.headers;
  const reply = await send(address.url, {
    method: transport === 'sse' ? 'GET' : 'POST',
    headers: { ...headers, accept: 'application/json, text/event-stream', 'content-type': 'application/json' },
    body: transport === 'sse' ? undefined : JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }),
    signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
  discard(reply);
  return challengeIn(reply) ?? {};
}

export async function discoverAuthority(link: Link, { resourceMetadataUrl }: Challenge): Promise<Authority> {
  const { url } = link.address;
  const found = await discoverOAuthServerInfo(url, { resourceMetadataUrl, fetchFn: oauthFetch(link) });
  const resource = found.resourceMetadata?.resource;
  if (resource !== undefined && !checkResourceAllowed({ requestedResource: url, configuredResource: resource })) {
    throw new Error(`it asks for a token meant for another address, ${resource}. Check the service's URL.`);
  }
  return {
    server: found.authorizationServerUrl,
    metadata: found.authorizationServerMetadata,
    resource,
    offeredScopes: found.resourceMetadata?.scopes_supported,
  };
}

/**
 * The service's own headers go only to its own origin, where a gateway in front of it may need them. No caller can
 * cancel these requests: a refresh that is cut off may have used up the refresh token.
 */
export function oauthFetch({ address, send }: Link): FetchLike {
  const { authorization: _, ...own } = address.headers;
  return documentFetch((url, request) =>
    send(url, {
      ...request,
      headers: url.origin === address.url.origin ? { ...own, ...request.headers } : request.headers,
      signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
    }),
  );
}

export function scopeList(...scopes: (string | undefined)[]): string[] {
  return [...new Set(scopes.flatMap((scope) => scope?.split(/\s+/) ?? []))].filter(Boolean);
}
