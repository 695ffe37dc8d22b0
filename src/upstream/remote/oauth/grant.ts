import { ClientCredentialsProvider, fetchToken, OAuthError, refreshAuthorization } from '@modelcontextprotocol/client';
import type { Redactor } from '../../../activity/redactor';
import type { HubError } from '../../../model/errors';
import type { Vault } from '../../../registry/vault';
import { NotDelivered } from '../../errors';
import type { Link } from '../link';
import { configuredClient, learnClient } from './client';
import {
  discoverAuthority,
  oauthFetch,
  provokeChallenge,
  scopeList,
  type Authority,
  type Challenge,
} from './discovery';
import { oauthFailure, SignInNeeded } from './errors';
import { parseStoredGrant, storedGrant, type StoredGrant } from './stored-grant';

/** The authorization server's ways of saying that a refresh token will never work again. */
const FINAL_REFUSAL = /^(invalid_(grant|client|token|scope|request|refresh_token)|unauthorized_client|access_denied)$/;

/** The tokens of one service at one URL. All its connections share this object, so they renew together. */
export class Grant {
  /** The renewal under way. */
  renewal: Promise<string> | undefined;

  private stored: StoredGrant | undefined;
  private loaded = false;
  /** Counts sign-ins and sign-outs, so that a renewal which one of them overtook stores nothing. */
  private generation = 0;
  private challenge: Challenge | undefined;

  constructor(
    private readonly name: string,
    private readonly vault: Vault,
    private readonly redactor: Redactor,
  ) {}

  /** The token to send, renewed first if it is about to expire. */
  async accessToken(link: Link): Promise<string | undefined> {
    if (!this.loaded) await this.load();
    const tokens = this.stored?.tokens;
    if (!tokens) return link.auth?.type === 'client-credentials' ? this.renew(link) : undefined;
    if (Date.now() < (tokens.renewAt ?? Infinity) || !this.canRenew(link)) return tokens.access;
    // The old token may have a little life left, or outlive an outage of the authorization server.
    return this.renew(link).catch(() => this.stored?.tokens?.access);
  }

  /** A token to try in place of one that was refused. */
  async replace(link: Link, refused: string | undefined, challenge: Challenge): Promise<string> {
    const current = this.stored?.tokens?.access;
    if (!this.renewal && current !== undefined && current !== refused) return current;
    const needsUser = challenge.lacksScope && link.auth?.type !== 'client-credentials';
    if (needsUser || !this.canRenew(link)) throw this.signInNeeded(link, challenge);
    this.remember(challenge);
    return this.renew(link);
  }

  signInNeeded({ slug }: Link, challenge: Challenge): HubError {
    this.remember(challenge);
    if (!challenge.lacksScope || !this.stored?.tokens) return new SignInNeeded(slug, 'needs you to sign in');
    const missing = scopeList(challenge.scope).filter((scope) => !this.stored?.scopes.includes(scope));
    if (missing.length > 0) return new SignInNeeded(slug, `needs more permissions (${missing.join(', ')})`);
    const fact = `${slug} refused the request, though the sign-in asked for every permission that it names.`;
    return new NotDelivered('upstream', `${fact} Check what your account may do there.`);
  }

  /** Where to ask for a new grant, and for which scopes. */
  async prepare(link: Link): Promise<{ authority: Authority; scopes: string[] }> {
    if (!this.loaded) await this.load();
    const challenge = this.challenge ?? (await provokeChallenge(link));
    const authority = await discoverAuthority(link, challenge);
    const known = this.stored?.authority.server;
    if (configuredClient(link) && known !== undefined && known !== authority.server) {
      const fact = `its client belongs to ${known}, but it now names ${authority.server}.`;
      throw new Error(`${fact} If you trust that server, sign out of the service and try again.`);
    }
    const configured = link.auth && 'scopes' in link.auth ? link.auth.scopes?.join(' ') : undefined;
    // Asking only for a missing scope would trade away the ones already held.
    const held = known === authority.server ? this.stored?.scopes.join(' ') : undefined;
    if (challenge.lacksScope) return { authority, scopes: scopeList(held, configured, challenge.scope) };
    const suggested = challenge.scope ?? authority.offeredScopes?.join(' ');
    return { authority, scopes: configured ? scopeList(configured) : scopeList(held, suggested) };
  }

  /** Takes the result of a sign-in. */
  async adopt(grant: StoredGrant): Promise<void> {
    this.learn(grant);
    // A renewal that ends during the write must not store the older grant over this one.
    this.generation++;
    await this.vault.set({ [this.name]: JSON.stringify(grant) }, { quiet: true });
    this.reset();
    this.stored = grant;
    this.loaded = true;
  }

  /** Drops what is held in memory, after the vault's entry was removed or replaced. */
  reset(): void {
    this.generation++;
    this.stored = this.challenge = this.renewal = undefined;
    this.loaded = false;
  }

  renew(link: Link): Promise<string> {
    if (this.renewal) return this.renewal;
    const renewal = this.requestTokens(link).finally(() => {
      if (this.renewal === renewal) this.renewal = undefined;
    });
    this.renewal = renewal;
    return renewal;
  }

  private async requestTokens(link: Link): Promise<string> {
    const { generation, stored } = this;
    const refreshToken = link.auth?.type === 'client-credentials' ? undefined : stored?.tokens?.refresh;
    let next: StoredGrant;
    try {
      next = await (stored && refreshToken ? refresh(link, stored, refreshToken) : this.requestAsClient(link));
    } catch (error) {
      // An outage must not cost the user a sign-in, so the tokens go only when the server has refused them.
      if (!stored || !refreshToken || !(error instanceof OAuthError && FINAL_REFUSAL.test(error.code))) {
        throw oauthFailure(`Cannot get a token for ${link.slug}`, error, this.redactor);
      }
      next = { ...stored, tokens: undefined };
    }
    this.learn(next);
    if (generation === this.generation) {
      this.stored = next;
      // If the disk is full, the tokens still work until the hub stops, and the next renewal tries again.
      await this.vault.set({ [this.name]: JSON.stringify(next) }, { quiet: true }).catch(() => {});
    }
    const token = this.stored?.tokens?.access;
    if (token === undefined) throw new SignInNeeded(link.slug, 'needs you to sign in again');
    return token;
  }

  private async requestAsClient(link: Link): Promise<StoredGrant> {
    if (link.auth?.type !== 'client-credentials') throw new SignInNeeded(link.slug, 'needs you to sign in');
    const { clientId, clientSecret = '' } = link.auth;
    const { authority, scopes } = await this.prepare(link);
    const { server, metadata, resource } = authority;
    const client = new ClientCredentialsProvider({
      clientId,
      clientSecret,
      expectedIssuer: metadata?.issuer ?? server,
    });
    const scope = scopes.join(' ') || undefined;
    const issued = await fetchToken(client, server, { metadata, resource, scope, fetchFn: oauthFetch(link) });
    return storedGrant({ authority, scopes }, issued);
  }

  private canRenew({ auth }: Link): boolean {
    return auth?.type === 'client-credentials' || this.stored?.tokens?.refresh !== undefined;
  }

  private remember(challenge: Challenge): void {
    const resourceMetadataUrl = challenge.resourceMetadataUrl ?? this.challenge?.resourceMetadataUrl;
    this.challenge = { ...challenge, resourceMetadataUrl };
  }

  private async load(): Promise<void> {
    // Asking by name first keeps a service that never signed in working while the vault cannot be read.
    const { generation, name, vault } = this;
    const stored = vault.names().includes(name) ? parseStoredGrant(await vault.get(name)) : undefined;
    if (this.loaded || generation !== this.generation) return;
    if (stored) this.learn(stored);
    this.stored = stored;
    this.loaded = true;
  }

  private learn({ tokens, client }: StoredGrant): void {
    for (const secret of [tokens?.access, tokens?.refresh]) this.redactor.learn(secret ?? '');
    if (client) learnClient(client, this.redactor);
  }
}

async function refresh(link: Link, stored: StoredGrant, refreshToken: string): Promise<StoredGrant> {
  const clientInformation = configuredClient(link) ?? stored.client;
  if (!clientInformation) return { ...stored, tokens: undefined };
  const { server, metadata, resource } = stored.authority;
  const fetchFn = oauthFetch(link);
  return storedGrant(
    stored,
    await refreshAuthorization(server, { metadata, resource, clientInformation, refreshToken, fetchFn }),
  );
}
