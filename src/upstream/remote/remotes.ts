import { createHash } from 'node:crypto';
import type { FetchLike, Transport } from '@modelcontextprotocol/client';
import type { Redactor } from '../../activity/redactor';
import type { Variables } from '../../model/connection';
import { HubError } from '../../model/errors';
import type { Emitter } from '../../platform/emitter';
import { getOrCreate } from '../../platform/memo';
import { atMost } from '../../platform/waiting';
import type { Vault } from '../../registry/vault';
import { documentFetch } from './fetch';
import { openLink, usesOAuth, type Link } from './link';
import { Network } from './network';
import { configuredClient, learnClient } from './oauth/client';
import type { Grant } from './oauth/grant';
import { Logins, type LoginStart } from './oauth/logins';
import type { EditorProxy } from './proxy';
import type { RemoteTarget } from './target';

const RENEWAL_GRACE_MS = 1000;

/** Connections to remote services: their transports, credentials and sign-ins. */
export class Remotes {
  /** The id of a service that the user has just signed in to. */
  readonly signedIn: Emitter<string>;

  private readonly vault: Vault;
  private readonly redactor: Redactor;
  private readonly network = new Network();
  private readonly logins: Logins;
  /** By the name of their vault entry. */
  private readonly grants = new Map<string, Grant>();

  constructor({ vault, redactor }: { vault: Vault; redactor: Redactor }) {
    this.vault = vault;
    this.redactor = redactor;
    this.logins = new Logins(redactor);
    this.signedIn = this.logins.succeeded;
    vault.changed.on((names) => {
      const remaining = new Set(vault.names());
      for (const name of names) if (!remaining.has(name)) this.grants.get(name)?.reset();
    });
  }

  get proxy(): EditorProxy {
    return this.network.editorProxy;
  }

  /** Applies from the next request on. */
  set proxy(proxy: EditorProxy) {
    this.network.editorProxy = proxy;
  }

  async transport(target: RemoteTarget, kind: 'http' | 'sse'): Promise<Transport> {
    const { transportFor } = await import('./transports');
    const link = await openLink(target, this.network, this.redactor);
    return transportFor(kind, link, usesOAuth(link) ? await this.grantFor(link) : undefined, this.redactor);
  }

  /** Without a `redirectUri`, the hub listens on loopback for the browser's return. */
  async beginLogin(target: RemoteTarget, redirectUri?: string): Promise<LoginStart> {
    const link = await openLink(target, this.network, this.redactor);
    if (usesOAuth(link)) return this.logins.begin(link, await this.grantFor(link), redirectUri);
    const fact = link.auth?.type === 'none' ? 'is set to use no sign-in' : 'has a token of its own';
    throw new HubError('invalid', `${link.slug} ${fact}. To sign in, change its authentication to OAuth.`);
  }

  completeLogin(callbackUrl: string): Promise<void> {
    return this.logins.complete(callbackUrl);
  }

  waitForLogin(login: string, signal: AbortSignal): Promise<void> {
    return this.logins.wait(login, signal);
  }

  async forgetLogin(serviceId: string): Promise<void> {
    this.logins.cancel(serviceId, 'The sign-in was cancelled.');
    const names = [...this.grants.keys(), ...this.vault.names()].filter((name) => name.startsWith(prefixOf(serviceId)));
    // Before the entries go, so that a renewal under way does not put one back.
    for (const name of names) this.grants.get(name)?.reset();
    await this.vault.remove(names);
  }

  /** A fetch for documents, with the same proxy, certificate and redirect rules, and no credentials. */
  async fetchFor(variables: Variables): Promise<FetchLike> {
    return documentFetch(await this.network.sender(variables));
  }

  async close(): Promise<void> {
    this.logins.close();
    // A refresh that is cut off may have used up the only refresh token.
    const renewals = [...this.grants.values()].flatMap(({ renewal }) => renewal ?? []);
    await atMost(RENEWAL_GRACE_MS, Promise.allSettled(renewals));
    await this.network.close();
  }

  /** Tokens belong to one URL and one client, so that editing either never sends them somewhere new. */
  private async grantFor(link: Link): Promise<Grant> {
    const { Grant } = await import('./oauth/grant');
    const client = configuredClient(link);
    if (client) learnClient(client, this.redactor);
    const machine = link.auth?.type === 'client-credentials' ? link.auth : undefined;
    const binding = JSON.stringify([link.address.url, client?.client_id, machine && (machine.scopes ?? [])]);
    const name = prefixOf(link.serviceId) + createHash('sha256').update(binding).digest('hex').slice(0, 32);
    return getOrCreate(this.grants, name, () => new Grant(name, this.vault, this.redactor));
  }
}

function prefixOf(serviceId: string): string {
  return `${serviceId}/oauth/`;
}
