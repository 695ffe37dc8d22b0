import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import type { Gateway } from '../../gateway/gateway';
import type { EndpointState } from '../../model/control/hub';
import { hasErrorCode, messageOf } from '../../model/errors';
import { within } from '../../platform/waiting';
import type { Backlog } from '../backlog';
import { unauthorized } from './guards';
import { Responder } from './responder';
import { refuse, type Router } from './router';

const LOOPBACK = '127.0.0.1';
const KEEP_ALIVE_MS = 15_000;
/** Longer than clients keep an idle connection, so that it is never the hub that closes one as a request sets out. */
const IDLE_CONNECTION_MS = 10 * 60_000;
const FLUSH_MS = 200;

export function endpointUrl(port: number, workspace?: string): string {
  return `http://${LOOPBACK}:${port}${workspace ? `/w/${workspace}` : ''}/mcp`;
}

/** The loopback port, and the responses that are open on it. */
export class HttpServer {
  /** The last one listens. Those of earlier ports may still have connections. */
  private readonly servers: Server[] = [];
  private readonly open = new Map<Responder, IncomingMessage>();
  private readonly keepingAlive = setInterval(() => {
    for (const responder of this.open.keys()) responder.keepAlive();
  }, KEEP_ALIVE_MS).unref();

  constructor(
    private readonly gateway: Gateway,
    private readonly router: Router,
    private readonly backlog: Backlog,
  ) {
    gateway.stateChanged.on(() => this.endRevoked());
  }

  /** Moves to `port`. If that fails, a port that was open stays open. */
  async listen(port: number): Promise<EndpointState> {
    const server = createServer({ keepAliveTimeout: IDLE_CONNECTION_MS }, (http, response) =>
      this.accept(http, response),
    );
    try {
      await once(server.listen(port, LOOPBACK), 'listening');
    } catch (error) {
      const cause = hasErrorCode(error, 'EADDRINUSE')
        ? "another program, or another user's Patchbay, holds it"
        : messageOf(error);
      return { state: 'failed', port, message: `Patchbay cannot listen on port ${port}: ${cause}.` };
    }
    // A failed accept, such as when file handles run out, concerns that one connection.
    server.on('error', () => {});
    this.servers.at(-1)?.close();
    this.servers.push(server);
    const address = server.address();
    const bound = typeof address === 'object' && address ? address.port : port;
    return { state: 'listening', port: bound, url: endpointUrl(bound) };
  }

  async close(): Promise<void> {
    clearInterval(this.keepingAlive);
    const server = this.servers.at(-1);
    if (!server) return;
    await within(FLUSH_MS, once(server.close(), 'close'));
    for (const each of this.servers) each.closeAllConnections();
  }

  private accept(http: IncomingMessage, response: ServerResponse): void {
    const responder = new Responder(response, this.backlog);
    this.open.set(responder, http);
    response.on('close', () => {
      this.open.delete(responder);
      if (!response.writableEnded) responder.onHangUp?.();
    });
    void this.router.handle(http, responder);
  }

  private endRevoked(): void {
    const { identities } = this.gateway.context.state;
    for (const [responder, http] of this.open) {
      const { admission } = responder;
      if (!admission || identities.identify(admission.token) === admission.agentId) continue;
      refuse(responder, http, unauthorized(admission.token));
      responder.revoke();
      // Its body may still be arriving, and must not be acted on.
      if (!http.readableEnded && http.method === 'POST') http.destroy(new Error('The token was revoked.'));
    }
  }
}
