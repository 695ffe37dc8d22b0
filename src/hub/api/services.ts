import type { HandlersOf } from '../../model/control/contract';
import type { serviceMethods } from '../../model/control/services';
import type { Catalog } from '../../model/mcp';
import { vaultNameFor } from '../../model/service';
import { restoreMasked } from '../../registry/secrets';
import { newServiceId } from '../../registry/services';
import { asHubError } from '../../upstream/errors';
import { stateAfter } from '../../upstream/health';
import { auditChange } from '../change-audit';
import type { HubParts } from '../parts';
import { findService, placeService, viewFrom } from './lookup';
import { addDemoService, addService, removeService, updateService } from './service-edits';
import { describeService, describeServices } from './service-info';

export function servicesApi(parts: HubParts): HandlersOf<typeof serviceMethods> {
  const { audit, gateway, pool, store, vault } = parts;

  /** Errors from a service may quote its secrets. */
  const connect = (work: Promise<Catalog>): Promise<Catalog> =>
    work.catch((error: unknown) => Promise.reject(gateway.pipeline.scrubbed(error)));

  return {
    'service.list': (viewpoint) => describeServices(parts, viewFrom(parts, viewpoint), store.current.services),
    'service.get': (ref) => describeService(parts, findService(parts, ref), ref),
    'service.add': (draft) => addService(parts, { id: newServiceId(), ...draft }),
    'service.addDemo': () => addDemoService(parts),
    'service.update': async ({ changes, ...ref }) =>
      describeService(parts, await updateService(parts, ref, changes), ref),
    'service.remove': (ref) => removeService(parts, findService(parts, ref)),
    'service.restart': async (ref) => {
      const service = findService(parts, ref);
      await pool.restart(service.id);
      if (!service.enabled) return describeService(parts, service, ref);
      const { caller } = placeService(parts, service, ref).placement;
      const failure = await connect(pool.discover(service, caller)).then(() => undefined, asHubError);
      const info = await describeService(parts, service, ref);
      // The health covers every caller, and another's instance may be starting.
      return failure
        ? { ...info, health: { ...info.health, state: stateAfter(failure), error: failure.message } }
        : info;
    },
    'service.catalog': async ({ connect: mayConnect, ...ref }) => {
      const service = findService(parts, ref);
      const { caller } = placeService(parts, service, ref).placement;
      const known = await pool.catalog(service, caller);
      if (!known && mayConnect && service.enabled) return connect(pool.discover(service, caller));
      return known ?? pool.lastCatalog(service.id) ?? null;
    },
    'service.probe': ({ draft, id, ...from }) => {
      const saved = id === undefined ? undefined : findService(parts, { service: id });
      const connection = restoreMasked(draft.connection, saved?.connection);
      const service = { ...draft, id: saved?.id ?? newServiceId(), enabled: true, connection };
      return connect(pool.probe(service, placeService(parts, service, from).placement.caller));
    },
    'service.log': (ref) => pool.log(findService(parts, ref).id),
    'service.supply': async ({ missing, value, ...ref }) => {
      const { id, slug } = findService(parts, ref);
      await vault.set({ [vaultNameFor(id, missing)]: value });
      auditChange(audit, 'service.supply', slug, [missing.name]);
    },
  };
}
