import { activityApi } from '../activity/api';
import { agentsApi } from './api/agents';
import { callsApi } from './api/calls';
import { credentialsApi } from './api/credentials';
import { hostApi } from './api/host';
import { clientsApi } from '../clients/api';
import { clientsDeps } from './api/clients';
import { listingsApi } from '../registry/listings/api';
import { policyApi } from './api/policy';
import { addService } from './api/service-edits';
import { servicesApi } from './api/services';
import { loginVariables } from '../upstream/environment';
import type { HostedHub } from './hosting/hosted-hub';
import { createParts, type HubOptions, type HubParts } from './parts';
import { wire } from './wiring';

/** With the time that stopping processes takes, this stays within the 5 s that an editor gives. */
const DRAIN_MS = 3_000;

export interface Hub extends HostedHub {
  readonly parts: HubParts;
}

/** Makes a hub. The caller must have won the election, as a hub is the only writer of its state. */
export function createHub(options: HubOptions): Hub {
  const parts = createParts(options);
  const { audience, audit, endpoint, gateway, pool, port, remotes, store, traffic } = parts;
  wire(parts);
  store.watch();
  const reaped = pool.reapOrphans();
  const clients = clientsDeps(parts);

  return {
    parts,
    handlers: {
      ...hostApi(parts, clients),
      ...servicesApi(parts),
      ...policyApi(parts),
      ...callsApi(parts),
      ...agentsApi(parts, clients),
      ...credentialsApi(parts),
      ...clientsApi(clients),
      ...activityApi({ home: options.home, audit, traffic }),
      ...listingsApi({
        store,
        fetch: async () => remotes.fetchFor(await loginVariables()),
        addService: (service, secrets) => addService(parts, service, secrets),
      }),
    },
    get busy() {
      return gateway.pipeline.busy || pool.inUse;
    },
    get agentsConnected() {
      return endpoint.bridges.size > 0 || endpoint.conversations.anyActive;
    },
    connect: (connection) => audience.add(connection),
    serveBridge: (stream, hello) => endpoint.bridges.serve(stream, hello),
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
