import { setTimeout as sleep } from 'node:timers/promises';
import type { ServiceInfo } from '../../model/control/services';
import { type ErrorCode, HubError } from '../../model/errors';
import type { Health } from '../../model/service';
import type { App } from '../app';
import { STATES, tildify } from '../labels';
import { lines } from '../text';
import { confirm, mention, withProgress } from '../ui/messages';
import { type Command, type Commands, onService, pickFolders } from './targets';

const LOG_POLL_MS = 1000;

const FAILURES: Partial<Record<Health['state'], ErrorCode>> = {
  failed: 'upstream',
  'needs-sign-in': 'needs-sign-in',
  'needs-value': 'needs-value',
};

export const serviceCommands: Commands = {
  enableService: setEnabled(true, 'Enable Service', 'Every service is enabled.'),
  disableService: setEnabled(false, 'Disable Service', 'No service is enabled.'),
  editService: onService({ title: 'Edit Service' }, ({ webviews }, { id }) =>
    webviews.openServiceForm({ service: id }),
  ),
  showLog: onService({ title: 'Show Service Log' }, showLog),

  restartService: onService(
    { title: 'Restart Service', only: [({ enabled }) => enabled, 'No service is enabled.'] },
    async ({ hub, workspace }, service) => {
      const { health } = await withProgress(`Restarting ${service.slug}`, (signal) =>
        hub.call('service.restart', workspace.refer(service), signal),
      );
      const failure = FAILURES[health.state];
      if (failure) throw new HubError(failure, health.error ?? `${service.slug}: ${STATES[health.state].label}.`);
      mention(`Restarted ${service.slug}`);
    },
  ),

  scopeService: onService({ title: 'Scope Service to Folders' }, async (app, { id, slug, scopes: current }) => {
    const scopes = await pickFolders(app, `Scope of ${slug}`, current, 'With no folder ticked, it is global');
    await app.hub.call('service.update', { service: id, changes: { scopes } });
  }),

  removeService: onService({ title: 'Remove Service' }, async ({ hub }, { id, slug, source }) => {
    const detail = lines(
      'Its policy and its stored credentials are deleted.',
      source && `${tildify(source.file)}, which it came from, is not changed.`,
    );
    await confirm(`Remove ${slug} from Patchbay?`, detail, 'Remove');
    await hub.call('service.remove', { service: id });
  }),
};

function setEnabled(enabled: boolean, title: string, otherwise: string): Command {
  return onService({ title, only: [(service) => service.enabled !== enabled, otherwise] }, ({ hub }, { id }) =>
    hub.call('service.update', { service: id, changes: { enabled } }),
  );
}

/** The ids of the services whose logs are being followed. */
const followed = new Set<string>();

async function showLog({ hub, documents, log }: App, { id, slug }: ServiceInfo): Promise<void> {
  const read = async (): Promise<string> =>
    (await hub.call('service.log', { service: id })) || `${slug} has written nothing since the hub started.\n`;
  const uri = await documents.show({ name: `${slug}.log`, query: `service=${id}`, text: await read() });
  if (followed.has(id)) return;
  followed.add(id);

  // The hub sends no event for a new line, so the log is read again for as long as its tab is open.
  const follow = async (): Promise<void> => {
    for (await sleep(LOG_POLL_MS); documents.isShown(uri); await sleep(LOG_POLL_MS)) {
      documents.update(uri, await read());
    }
  };
  follow()
    .catch((error: unknown) => log.warn(`Stopped following the log of ${slug}.`, error))
    .finally(() => followed.delete(id));
}
