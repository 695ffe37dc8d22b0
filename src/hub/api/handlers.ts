import { activityApi } from '../../activity/api';
import { clientsApi } from '../../clients/api';
import { dispatchTo } from '../../control/dispatch';
import type { Answer, ControlHandlers } from '../../model/control/contract';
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
export function controlApi(parts: HubParts): Answer {
  const dispatch = dispatchTo(allHandlers(parts));
  return (method, input, call) => {
    if (!NEEDS_NO_REGISTRY.test(method)) parts.store.assertHasState();
    return dispatch(method, input, call);
  };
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
