import { installLauncher } from '../../control/launcher';
import { followRename } from '../../gateway/rule-edits';
import type { ServiceInfo } from '../../model/control/services';
import type { ServiceRef } from '../../model/control/viewpoint';
import { HubError, parseInput } from '../../model/errors';
import type { JsonObject } from '../../model/mcp';
import { serviceDraftSchema, serviceSchema, type Service } from '../../model/service';
import { freeSlug } from '../../model/slug';
import { formatTemplate } from '../../model/template';
import { abandonedSecrets, restoreMasked, stowSecrets } from '../../registry/secrets';
import type { HubParts } from '../parts';
import { checkedFolders, findService, inDraft, withChanges } from './lookup';
import { describeService } from './service-info';

// A service lies in two files, the registry and the vault. These functions keep them in step.

const DEMO_ID = 'demo';

export async function addService(
  parts: HubParts,
  draft: Service,
  secrets: Record<string, string> = {},
): Promise<ServiceInfo> {
  const { store, vault } = parts;
  const { id } = draft;
  const scopes = checkedFolders(draft.scopes);
  store.assertWritable();
  try {
    await vault.set(secrets);
    const connection = await stowSecrets(restoreMasked(draft.connection, undefined), id, vault);
    store.update(({ services }) => services.push({ ...draft, scopes, connection }));
  } catch (error) {
    await dropAbandonedSecrets(parts, id);
    throw error;
  }
  return describeService(parts, findService(parts, { service: id }));
}

export async function updateService(parts: HubParts, ref: ServiceRef, changes: JsonObject): Promise<Service> {
  const { store, vault } = parts;
  const saved = findService(parts, ref);
  const { id, ...savedDraft } = saved;
  const edited = parseInput(serviceDraftSchema, withChanges(savedDraft, changes));
  if (saved.allowedTools.length > 0 && edited.allowedTools.length === 0 && changes.allowedTools !== null) {
    const advice = 'To mean that, allow "*". To expose none, block the tool or disable the service';
    throw new HubError('invalid', `An empty list of allowed tools would expose all of "${saved.slug}". ${advice}.`);
  }
  if ('scopes' in changes) edited.scopes = checkedFolders(edited.scopes);
  // Before the vault is written, or a refused edit would already have replaced the old secrets.
  store.assertAccepts((draft) => Object.assign(inDraft(draft.services, saved), edited));
  try {
    if ('connection' in changes) edited.connection = await stowSecrets(edited.connection, id, vault, saved.connection);
    // Only the named fields are written, so that what changed while the vault was busy is kept.
    const fields = Object.fromEntries(Object.keys(changes).map((field) => [field, (edited as JsonObject)[field]]));
    store.update((draft) => {
      const { slug } = Object.assign(inDraft(draft.services, saved), fields);
      if (slug !== saved.slug) followRename(draft, saved.slug, slug);
    });
  } finally {
    if ('connection' in changes) await dropAbandonedSecrets(parts, id);
  }
  return findService(parts, { service: id });
}

export async function removeService({ gateway, remotes, store, vault }: HubParts, { id }: Service): Promise<void> {
  store.update((draft) => {
    draft.services = draft.services.filter((service) => service.id !== id);
    for (const agent of draft.agents) agent.approved = agent.approved.filter((key) => !key.startsWith(`${id}.`));
  });
  gateway.context.history.forget(id);
  await remotes.forgetLogin(id);
  const inUse = JSON.stringify(store.current.services.map(({ connection }) => connection));
  await vault.remove(vault.names().filter((name) => name.startsWith(`${id}/`) && !inUse.includes(name)));
}

/** Tidying up: if the vault cannot be written now, the entries only stay a while longer. */
async function dropAbandonedSecrets({ store, vault }: HubParts, id: string): Promise<void> {
  try {
    await vault.remove(
      abandonedSecrets(
        id,
        store.current.services.map(({ connection }) => connection),
        vault,
      ),
    );
  } catch {
    // Doctor reports the vault's state.
  }
}

/** Runs from the state folder, so that it survives updates of the extension and the editor. */
export async function addDemoService(parts: HubParts): Promise<ServiceInfo> {
  const { options, store } = parts;
  const existing = store.current.services.find(({ id }) => id === DEMO_ID);
  if (existing) return describeService(parts, existing);

  const { command, args } = await installLauncher(options.home, options.distFolder);
  const words = [command, ...args, 'demo-server'].map((word) => formatTemplate([word]));
  const demo = serviceSchema.parse({
    id: DEMO_ID,
    slug: freeSlug(
      'demo',
      store.current.services.map(({ slug }) => slug),
    ),
    description: 'A few harmless tools for a first call.',
    connection: { transport: 'stdio', command: words[0], args: words.slice(1) },
  });
  return addService(parts, demo);
}
