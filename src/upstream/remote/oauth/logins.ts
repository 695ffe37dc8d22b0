import { randomBytes, randomUUID } from 'node:crypto';
import type { Redactor } from '../../../activity/redactor';
import { HubError } from '../../../model/errors';
import { Emitter } from '../../../platform/emitter';
import { unlessAborted } from '../../../platform/waiting';
import type { Link } from '../link';
import { listenForCallback, type Callback } from './callback';
import type { CodeFlow } from './code-flow';
import { oauthFailure } from './errors';
import type { Grant } from './grant';

const LOGIN_LIFETIME_MS = 10 * 60_000;

export interface LoginStart {
  login: string;
  /** Missing when no browser is needed. */
  authorizationUrl?: string;
}

interface Login {
  link: Link;
  state: string;
  /** Present while the browser is awaited. */
  flow?: CodeFlow;
  callback?: Callback;
  outcome: Promise<void>;
  settle(error?: HubError): void;
  expiry: NodeJS.Timeout;
}

/** Sign-ins under way, and for a while those that have ended, so that a late waiter still hears how. */
export class Logins {
  /** A service's id. */
  readonly succeeded = new Emitter<string>();
  private readonly logins = new Map<string, Login>();

  constructor(private readonly redactor: Redactor) {}

  async begin(link: Link, grant: Grant, windowRedirectUri: string | undefined): Promise<LoginStart> {
    this.cancel(link.serviceId, 'A newer sign-in took the place of this one.');
    const id = randomUUID();
    const login = this.open(id, link);
    if (link.auth?.type === 'client-credentials') {
      await this.conclude(login, grant.renew(link));
      return { login: id };
    }
    try {
      // A fixed port belongs to a client whose redirect URI is registered, so the window's own would be refused.
      const port = link.auth?.type === 'oauth' ? link.auth.callbackPort : undefined;
      let redirectUri = port === undefined ? windowRedirectUri : undefined;
      if (redirectUri === undefined) {
        login.callback = await listenForCallback(port, (url) => this.complete(url));
        redirectUri = login.callback.redirectUri;
      }
      const { startCodeFlow } = await import('./code-flow');
      const flow = await startCodeFlow({ link, grant, redirectUri, state: login.state, redactor: this.redactor });
      if (login.state === '') throw new HubError('cancelled', 'it was cancelled.');
      login.flow = flow;
      return { login: id, authorizationUrl: flow.authorizationUrl };
    } catch (error) {
      throw this.fail(login, error);
    }
  }

  async complete(callbackUrl: string): Promise<void> {
    const parameters = URL.parse(callbackUrl.trim())?.searchParams;
    const login = [...this.logins.values()].find(({ flow, state }) => flow && state === parameters?.get('state'));
    if (!parameters || !login?.flow) {
      throw new HubError('not-found', 'This address belongs to no sign-in that is under way. Start the sign-in again.');
    }
    const { flow } = login;
    login.flow = undefined;
    await this.conclude(login, flow.finish(parameters));
  }

  async wait(id: string, signal: AbortSignal): Promise<void> {
    const login = this.logins.get(id);
    if (!login) throw new HubError('not-found', 'That sign-in is no longer under way. Start it again.');
    await unlessAborted(signal, login.outcome).catch((error: unknown) => {
      throw signal.aborted ? new HubError('cancelled', 'Stopped waiting for the sign-in.') : error;
    });
  }

  cancel(serviceId: string, why: string): void {
    for (const login of this.logins.values()) {
      if (login.link.serviceId === serviceId) login.settle(new HubError('cancelled', why));
    }
  }

  close(): void {
    for (const login of this.logins.values()) {
      clearTimeout(login.expiry);
      login.settle(new HubError('interrupted', 'The hub stopped during the sign-in. Start it again.'));
    }
    this.logins.clear();
  }

  private open(id: string, link: Link): Login {
    const ended = new Emitter<HubError | undefined>();
    const login: Login = {
      link,
      state: randomBytes(24).toString('base64url'),
      outcome: new Promise((resolve, reject) => ended.on((error) => (error ? reject(error) : resolve()))),
      settle(error) {
        login.state = '';
        login.flow = undefined;
        login.callback?.close();
        ended.emit(error);
      },
      expiry: setTimeout(() => {
        login.settle(new HubError('timeout', `The sign-in to ${link.slug} was not finished in time. Start it again.`));
        this.logins.delete(id);
      }, LOGIN_LIFETIME_MS).unref(),
    };
    // Nobody has to wait for the outcome.
    login.outcome.catch(() => {});
    this.logins.set(id, login);
    return login;
  }

  private async conclude(login: Login, lastStep: Promise<unknown>): Promise<void> {
    try {
      await lastStep;
    } catch (error) {
      throw this.fail(login, error);
    }
    this.succeeded.emit(login.link.serviceId);
    login.settle();
  }

  private fail(login: Login, error: unknown): HubError {
    const failure = oauthFailure(`Cannot sign in to ${login.link.slug}`, error, this.redactor);
    login.settle(failure);
    return failure;
  }
}
