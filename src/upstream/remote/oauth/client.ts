import type { OAuthClientInformation } from '@modelcontextprotocol/client';
import type { Redactor } from '../../../activity/redactor';
import type { Link } from '../link';

/** The OAuth client that the user has named in the service's definition. */
export function configuredClient({ auth }: Link): OAuthClientInformation | undefined {
  if (!auth || !('clientId' in auth) || !auth.clientId) return undefined;
  return { client_id: auth.clientId, client_secret: auth.clientSecret || undefined };
}

/** The pair is what goes into a Basic header. */
export function learnClient({ client_id, client_secret }: OAuthClientInformation, redactor: Redactor): void {
  if (!client_secret) return;
  redactor.learn(client_secret);
  redactor.learn(`${client_id}:${client_secret}`);
}
