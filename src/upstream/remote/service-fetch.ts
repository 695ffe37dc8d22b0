import type { FetchLike } from '@modelcontextprotocol/client';
import type { Redactor } from '../../activity/redactor';
import { HubError } from '../../model/errors';
import { NotDelivered } from '../errors';
import { readBody } from './bodies';
import { messageResponse, outgoing, textResponse } from './fetch';
import { discard, redirectTarget, type Outgoing, type Reply } from './network';
import { challengeIn } from './oauth/discovery';
import type { Grant } from './oauth/grant';
import type { Link } from './link';

/** What a service's transport fetches with: it adds the credentials, renews a refused token once, and scrubs errors. */
export function serviceFetch(link: Link, grant: Grant | undefined, redactor: Redactor): FetchLike {
  const { slug, address } = link;

  const send = (url: URL, request: Outgoing, token: string | undefined): Promise<Reply> => {
    const headers = { ...address.headers, ...request.headers };
    if (token !== undefined) headers.authorization = `Bearer ${token}`;
    return link.send(url, { ...request, headers });
  };

  const sendAuthorized = async (url: URL, request: Outgoing): Promise<Reply> => {
    let token = await grant?.accessToken(link);
    for (let renewed = false; ; renewed = true) {
      const reply = await send(url, request, token);
      const challenge = challengeIn(reply);
      if (!challenge) return reply;
      discard(reply);
      // A key of the user's own that is refused with no pointer to OAuth is more likely wrong than in need of sign-in.
      const keyRefused = !link.auth && !token && !challenge.resourceMetadataUrl && link.hasOwnKey;
      if (!grant || keyRefused) throw refused(slug, reply.statusCode);
      if (renewed && link.auth?.type === 'client-credentials') throw refused(slug, reply.statusCode);
      if (renewed) throw grant.signInNeeded(link, challenge);
      token = await grant.replace(link, token, challenge);
    }
  };

  return async (input, init) => {
    const url = input instanceof URL ? input : new URL(input);
    if (url.origin !== address.url.origin) throw movedTo(slug, url);
    const request = outgoing(init);
    const reply = await sendAuthorized(url, request);
    if (reply.statusCode < 300) return messageResponse(reply, request.method);

    const text = await readBody(reply.body);
    const destination = redirectTarget(reply, url);
    if (destination) throw new HubError('upstream', redactor.text(movedTo(slug, destination).message));
    return textResponse(reply, redactor.text(text));
  };
}

function refused(slug: string, status: number): HubError {
  return new NotDelivered('upstream', `${slug} refused its credentials (HTTP ${status}). Check its token or key.`);
}

function movedTo(slug: string, { origin, pathname }: URL): HubError {
  const fact = `${slug} redirects to ${origin}${pathname}, and nothing was sent there.`;
  return new HubError('upstream', `${fact} If you trust that address, make it the service's URL.`);
}
