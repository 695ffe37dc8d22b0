import type { VNode } from 'preact';
import type { ServiceInfo } from '../../../src/model/control/services';
import type { Offer } from '../../../src/model/control/tools';
import type { Viewpoint } from '../../../src/model/control/viewpoint';
import type { Remedy } from '../../../src/model/webview';
import { call } from '../../shell/channel';
import { useQuery } from '../../shell/use-query';
import { Icon } from '../../ui/icon';
import { Button } from '../../ui/toolkit';

const REMEDY_LABELS: Record<Remedy, string> = {
  'sign-in': 'Sign In',
  'set-credential': 'Set Credential',
  restart: 'Restart',
  log: 'Show Log',
  edit: 'Edit',
};

/** The services that could not be reached, each with its cause and what would fix it. */
export function Failures({ failures, viewpoint }: { failures: Offer['failures']; viewpoint: Viewpoint }): VNode {
  const services = useQuery('service.list', viewpoint, { topics: ['services'] }).data ?? [];
  return (
    <section class="failures" aria-label="Connection errors">
      {failures.map(({ server, message }) => {
        const service = services.find(({ slug, inScope }) => slug === server && inScope);
        return (
          <details key={server}>
            <summary>
              <Icon name="warning" tone="warning" />
              <strong>{server}</strong>
              <span class="clip muted spacer">
                {message.startsWith(`${server} `) ? message.slice(server.length) : message}
              </span>
              <Icon name="chevron-down" />
            </summary>
            <p class="prose">{message}</p>
            <div class="actions">
              {service &&
                remediesFor(service).map((remedy) => (
                  <Button
                    label={REMEDY_LABELS[remedy]}
                    onClick={() => void call('editor.remedy', { remedy, service: service.id })}
                  />
                ))}
            </div>
          </details>
        );
      })}
    </section>
  );
}

function remediesFor({ health }: ServiceInfo): Remedy[] {
  if (health.state === 'needs-sign-in') return ['sign-in'];
  return health.state === 'needs-value' ? ['set-credential', 'edit'] : ['restart', 'log', 'edit'];
}
