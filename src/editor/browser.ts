import { type Disposable, env, UIKind, Uri, window } from 'vscode';
import { HubError } from '../model/errors';
import type { App } from './app';
import { reportError } from './ui/messages';

// A sign-in's way to the browser and back.

const CALLBACK_PATH = '/signed-in';

/** Opens a web address that a server gave. False if the user declined. */
export async function openInBrowser(url: string): Promise<boolean> {
  if (!/^https?:\/\//i.test(url)) throw new HubError('invalid', `Only web addresses are opened, and not ${url}`);
  const address = env.uiKind === UIKind.Web ? await throughProxy(new URL(url)) : url;
  // A `Uri` would decode the query and so break a nested URL. The editor also takes a string, and leaves that whole.
  return env.openExternal(address as unknown as Uri);
}

/** code-server puts its proxy in place of a loopback address and drops the path and query, so it gets the origin alone. */
async function throughProxy({ origin, pathname, search, hash }: URL): Promise<string> {
  const base = await env.asExternalUri(Uri.parse(origin));
  return new URL(`.${pathname}${search}${hash}`, base.toString(true)).href;
}

/** In a remote window the browser cannot reach the hub's loopback, so the editor carries the answer. */
export async function remoteRedirect({ context }: App): Promise<string | undefined> {
  if (!env.remoteName) return undefined;
  const callback = Uri.from({ scheme: env.uriScheme, authority: context.extension.id, path: CALLBACK_PATH });
  return (await env.asExternalUri(callback)).toString(true);
}

export function receiveSignIns({ hub }: App): Disposable {
  return window.registerUriHandler({
    handleUri: ({ scheme, path, query }) => {
      if (path !== CALLBACK_PATH) return;
      // On the desktop the query arrives decoded, so what was `%2B` or `%25` in a code has to be escaped again.
      const encoded = env.uiKind === UIKind.Web ? query : query.replaceAll(/[%+#]/g, encodeURIComponent);
      const callbackUrl = `${scheme}:${path}?${encoded}`;
      hub.call('login.complete', { callbackUrl }).catch(reportError);
    },
  });
}
