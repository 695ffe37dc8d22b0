import type { IncomingMessage } from 'node:http';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Gateway } from '../../gateway/gateway';
import type { Identities } from '../../gateway/identity';
import { HttpError } from './request';

const LOCAL = String.raw`(localhost|127\.0\.0\.1|\[::1\])(:\d+)?`;
const LOCAL_HOST = new RegExp(`^${LOCAL}$`, 'i');
const LOCAL_ORIGIN = new RegExp(`^https?://${LOCAL}$`, 'i');

/** Keeps out web pages, also those whose name has been made to resolve to this machine. */
export function assertLocal({ headers: { host, origin } }: IncomingMessage): void {
  if (!LOCAL_HOST.test(host ?? '')) throw new HttpError(403, 'Patchbay answers only as localhost or 127.0.0.1.');
  if (origin !== undefined && !LOCAL_ORIGIN.test(origin)) {
    throw new HttpError(403, 'Patchbay takes no requests from other origins.');
  }
}

/** A header of another scheme is a wrong token, not a missing one. */
export function bearerToken({ headers: { authorization } }: IncomingMessage): string | undefined {
  return authorization === undefined ? undefined : (/^Bearer +(\S+)$/i.exec(authorization)?.[1] ?? '');
}

export function unauthorized(token: string | undefined): HttpError {
  const cause = token === undefined ? 'Patchbay needs a token.' : 'Patchbay does not know this token.';
  const advice =
    'Run "Patchbay: Copy Client Config" in the editor, or "patchbay agent add NAME --allow \'*\'" in a terminal, ' +
    'and send the token as "Authorization: Bearer TOKEN".';
  return new HttpError(401, `${cause} ${advice}`, { 'www-authenticate': 'Bearer realm="patchbay"' });
}

const lastIdentified = new WeakMap<Socket, { identities: Identities; token?: string; agentId?: string }>();

/** Hashes a connection's token only when it or the registry changes. It is compared with nothing but that connection's last. */
export function identify(
  { socket }: IncomingMessage,
  token: string | undefined,
  identities: Identities,
): string | undefined {
  const last = lastIdentified.get(socket);
  if (last?.identities === identities && last.token === token) return last.agentId;
  const agentId = identities.identify(token);
  lastIdentified.set(socket, { identities, token, agentId });
  return agentId;
}

const WINDOWS_RETURN_MS = 1_500;
const POLL_MS = 25;

/** Chat tokens live in their windows' memory, so just after a takeover one may be a moment from being known. */
export async function identifyLate(
  gateway: Gateway,
  token: string,
  listeningSince: number,
): Promise<string | undefined> {
  let agentId: string | undefined;
  while (agentId === undefined && Date.now() < listeningSince + WINDOWS_RETURN_MS) {
    await sleep(POLL_MS);
    agentId = gateway.context.state.identities.identify(token);
  }
  return agentId;
}
