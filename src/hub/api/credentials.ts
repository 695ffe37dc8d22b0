import { namesReferredTo } from '../../model/connection';
import type { HandlersOf } from '../../model/control/contract';
import type { loginMethods, secretMethods } from '../../model/control/credentials';
import { HubError } from '../../model/errors';
import { auditChange } from '../change-audit';
import type { HubParts } from '../parts';
import { findService, placeService } from './lookup';

export function credentialsApi(parts: HubParts): HandlersOf<typeof secretMethods & typeof loginMethods> {
  const { audit, pool, remotes, store, vault } = parts;
  return {
    'secret.list': () => {
      const users = store.current.services.map((service) => ({
        service,
        names: namesReferredTo(service.connection, 'vault'),
      }));
      return vault.names().map((name) => ({
        name,
        usedBy: users
          .filter(({ service, names }) => names.includes(name) || name.startsWith(`${service.id}/`))
          .map(({ service }) => service.slug),
      }));
    },
    'secret.set': async ({ name, value }) => {
      await vault.set({ [name]: value });
      auditChange(audit, 'secret.set', name);
    },
    'secret.remove': async ({ name }) => {
      if (!vault.names().includes(name)) {
        throw new HubError('not-found', `The vault has no "${name}". See: patchbay secret list`);
      }
      await vault.remove([name]);
      auditChange(audit, 'secret.remove', name);
    },
    'login.begin': async ({ redirectUri, ...ref }) => {
      const service = findService(parts, ref);
      const target = await pool.resolveRemote(service, placeService(parts, service, ref).placement.caller);
      auditChange(audit, 'login.begin', service.slug);
      return remotes.beginLogin(target, redirectUri);
    },
    'login.complete': ({ callbackUrl }) => remotes.completeLogin(callbackUrl),
    'login.wait': ({ login }, { signal }) => remotes.waitForLogin(login, signal),
    'login.forget': async (ref) => {
      const { id, slug, connection } = findService(parts, ref);
      if (connection.transport !== 'stdio' && connection.auth?.type === 'bearer') {
        throw new HubError('invalid', `${slug} has a token of its own, which is still sent. To stop that, edit it.`);
      }
      await remotes.forgetLogin(id);
      await pool.restart(id);
      auditChange(audit, 'login.forget', slug);
    },
  };
}
