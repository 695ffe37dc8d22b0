import { activityApi } from '../../activity/api';
import { clientsApi } from '../../clients/api';
import type { ControlHandlers } from '../../model/control/contract';
import { listingsApi } from '../../registry/listings/api';
import { loginVariables } from '../../upstream/environment';
import type { HubParts } from '../parts';
import { agentsApi } from './agents';
import { callsApi } from './calls';
import { clientsDeps } from './clients';
import { credentialsApi } from './credentials';
import { hostApi } from './host';
import { policyApi } from './policy';
import { addService } from './service-edits';
import { servicesApi } from './services';

const NEEDS_NO_REGISTRY = /^(hub\.(status|doctor)$|(window|approval|session|audit|traffic)\.)/;

/** The whole control API. With no registry to go by, a method says why rather than answer as if it were empty. */
export function controlHandlers(parts: HubParts): ControlHandlers {
  const handlers = Object.entries(allHandlers(parts)).map(([name, handle]) => {
    const guarded = (...args: [never, never]): unknown => {
      parts.store.assertHasState();
      return handle(...args);
    };
    return [name, NEEDS_NO_REGISTRY.test(name) ? handle : guarded];
  });
  // Each name keeps its handler's signature.
  return Object.fromEntries(handlers) as ControlHandlers;
}

function allHandlers(parts: HubParts): ControlHandlers {
  const { audit, options, remotes, store, traffic } = parts;
  const clients = clientsDeps(parts);
  return {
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
  };
}
