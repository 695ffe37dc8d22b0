import {
  exchangeAuthorization,
  registerClient,
  RegistrationRejectedError,
  startAuthorization,
  validateAuthorizationResponseIssuer,
  type OAuthClientInformationMixed,
} from '@modelcontextprotocol/client';
import type { Redactor } from '../../../activity/redactor';
import { IMPLEMENTATION } from '../../../model/product';
import type { Link } from '../link';
import { isWebUrl } from '../target';
import { configuredClient, learnClient } from './client';
import { oauthFetch, scopeList, type Authority } from './discovery';
import type { Grant } from './grant';
import { storedGrant } from './stored-grant';

export interface CodeFlow {
  authorizationUrl: string;
  /** Trades the code that the browser came back with for tokens, and stores them. */
  finish(callback: URLSearchParams): Promise<void>;
}

interface CodeFlowOptions {
  link: Link;
  grant: Grant;
  redirectUri: string;
  state: string;
  redactor: Redactor;
}

/** The authorization code flow with PKCE, up to the point where the user's browser takes over. */
export async function startCodeFlow({ link, grant, redirectUri, state, redactor }: CodeFlowOptions): Promise<CodeFlow> {
  const { authority, scopes } = await grant.prepare(link);
  const { server, metadata, resource } = authority;
  // Some servers issue a refresh token only when asked for one. Asked for alone, it would replace their default scopes.
  const offline = scopes.length > 0 && metadata?.scopes_supported?.includes('offline_access');
  const scope = scopeList(...scopes, offline ? 'offline_access' : '').join(' ') || undefined;

  const configured = configuredClient(link);
  const clientInformation = configured ?? (await register(link, authority, redirectUri, scope));
  learnClient(clientInformation, redactor);
  const shared = { metadata, clientInformation, resource };
  const started = await startAuthorization(server, { ...shared, redirectUrl: redirectUri, scope, state });
  // The editor and the CLI hand this URL to the system, which would run whatever handles another scheme.
  if (!isWebUrl(started.authorizationUrl)) throw new Error('its sign-in page is not an http:// or https:// address.');

  return {
    authorizationUrl: started.authorizationUrl.href,
    async finish(callback) {
      const iss = callback.get('iss') ?? undefined;
      // Checked before anything else in the callback is believed, its error included (RFC 9207).
      validateAuthorizationResponseIssuer({
        iss,
        expectedIssuer: metadata?.issuer,
        issParameterSupported: metadata?.authorization_response_iss_parameter_supported === true,
      });
      const authorizationCode = callback.get('code');
      if (!authorizationCode) {
        throw new Error(callback.get('error_description') ?? callback.get('error') ?? 'the browser brought no code.');
      }
      const { codeVerifier } = started;
      const exchange = { ...shared, authorizationCode, iss, codeVerifier, redirectUri, fetchFn: oauthFetch(link) };
      const issued = await exchangeAuthorization(server, exchange);
      await grant.adopt(storedGrant({ authority, scopes, client: configured ? undefined : clientInformation }, issued));
    },
  };
}

/** Afresh for each sign-in: a server that has forgotten a client says so only in the browser, where we cannot hear. */
async function register(
  link: Link,
  { server, metadata }: Authority,
  redirectUri: string,
  scope: string | undefined,
): Promise<OAuthClientInformationMixed> {
  const advice = `Register a client with the redirect URI http://localhost:PORT/callback, then set the service's clientId and callbackPort.`;
  if (metadata && !metadata.registration_endpoint) {
    throw new Error(`${server} does not register clients by itself. ${advice}`);
  }
  const methods = metadata?.token_endpoint_auth_methods_supported ?? ['none'];
  const clientMetadata = {
    client_name: 'Patchbay',
    software_version: IMPLEMENTATION.version,
    redirect_uris: [redirectUri],
    grant_types: ['authorization_code', 'refresh_token'],
    response_types: ['code'],
    application_type: redirectUri.startsWith('https:') ? 'web' : 'native',
    token_endpoint_auth_method: ['none', 'client_secret_basic', 'client_secret_post'].find((method) =>
      methods.includes(method),
    ),
  };
  try {
    return await registerClient(server, { metadata, clientMetadata, scope, fetchFn: oauthFetch(link) });
  } catch (error) {
    if (!(error instanceof RegistrationRejectedError)) throw error;
    if (!metadata) {
      throw new Error('it does not seem to offer OAuth. If it takes a token or key, add that to the service.');
    }
    throw new Error(`${server} refused to register Patchbay (HTTP ${error.status}). ${advice} It said: ${error.body}`);
  }
}
