import type { Answer } from '../model/control/contract';
import type { HostedHub } from './hosting/hosted-hub';
import { createParts, type HubOptions, type HubParts } from './parts';
import { statusOf } from './status';
import { wire } from './wiring';

/** With the time that stopping processes takes, this stays within the 5 s that an editor gives. */
const DRAIN_MS = 3_000;

export interface Hub extends HostedHub {
  readonly parts: HubParts;
}

/** Makes a hub. The caller must have won the election, as a hub is the only writer of its state. */
export function createHub(options: HubOptions): Hub {
  const parts = createParts(options);
  const { audience, audit, endpoint, gateway, pool, port, remotes, store } = parts;
  wire(parts);
  store.watch();
  const reaped = pool.reapOrphans();
  let api: Promise<Answer> | undefined;

  return {
    parts,
    async answer(method, input, call) {
      // A hub that serves only agents is asked for nothing else, and so never loads the API.
      if (method === 'hub.status') return statusOf(parts);
      api ??= import('./api/handlers').then(({ controlApi }) => controlApi(parts));
      return (await api)(method, input, call);
    },
    get busy() {
      return gateway.pipeline.busy || pool.inUse;
    },
    get agentsConnected() {
      return endpoint.bridges.size > 0 || endpoint.conversations.anyActive;
    },
    connect: (connection) => audience.add(connection),
    serveBridge(stream, hello) {
      store.assertHasState();
      endpoint.bridges.serve(stream, hello);
    },
    listen: () => port.listen(),
    async close() {
      await Promise.all([port.close(), gateway.pipeline.drain(DRAIN_MS)]);
      store.close();
      await Promise.all([endpoint.close(), pool.close(), reaped]);
      await remotes.close();
      gateway.close();
      audit.close();
    },
  };
}
