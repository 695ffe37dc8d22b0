import { EDITOR_AGENT_ID, OWNER_AGENT_ID } from '../model/agent';
import type { Service } from '../model/service';
import { secretsIn } from '../registry/secrets';
import { auditRegistryChange } from './change-audit';
import type { HubParts } from './parts';

/** Passes on what happens in one part to those that must know of it. */
export function wire(parts: HubParts): void {
  const { audience, audit, endpoint, gateway, pool, port, redactor, remotes, store, vault } = parts;

  // Secrets that were written into the registry by hand never pass through the vault.
  const learnSecrets = (services: Service[]): void => {
    redactor.learnLater(() => services.flatMap(({ connection }) => secretsIn(connection)));
  };
  learnSecrets(store.current.services);

  store.changed.on(({ before, after }) => {
    const unchanged = new Set(before.services);
    learnSecrets(after.services.filter((service) => !unchanged.has(service)));
    auditRegistryChange(audit, before, after);
    audience.announce('status', 'services', 'tools', 'agents', 'sessions');
  });
  gateway.windows.changed.on(() => {
    remotes.proxy = gateway.windows.all.findLast(({ proxy }) => proxy)?.proxy;
  });

  for (const source of [
    store.problemChanged,
    audit.problemChanged,
    gateway.context.fileProblems.changed,
    port.changed,
  ]) {
    source.on(() => audience.announce('status'));
  }
  pool.healthChanged.on(() => audience.announce('status', 'services'));
  pool.catalogChanged.on(() => audience.announce('services', 'tools'));
  gateway.context.history.changed.on(() => audience.announce('services', 'tools'));
  vault.changed.on(() => audience.announce('secrets', 'services'));
  endpoint.conversations.changed.on(() => audience.announce('status', 'sessions'));
  reportOutsideUse(parts);
}

/** Lets the hosting window offer background hosting before closing it can disturb anyone. */
function reportOutsideUse({ audience, gateway }: HubParts): void {
  const reported = new Set<string>();
  gateway.pipeline.used.on(({ visitor: { agentId, claims } }) => {
    const workspace = agentId === EDITOR_AGENT_ID ? claims.workspace : undefined;
    const key = workspace === undefined ? agentId : `${agentId} ${workspace}`;
    if (agentId === OWNER_AGENT_ID || reported.has(key)) return;
    reported.add(key);
    for (const connection of audience.connections) {
      const window = gateway.windows.get(connection);
      if (window && window.workspace.id !== workspace) connection.emit('outsideUse', { agent: agentId });
    }
  });
}
