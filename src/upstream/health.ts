import { namesReferredTo } from '../model/connection';
import type { Check } from '../model/control/hub';
import { messageOf, type HubError } from '../model/errors';
import type { Health, MissingValue, Service } from '../model/service';
import type { Vault } from '../registry/vault';
import type { PoolContext } from './context';
import { destinationOf } from './definition/launch';
import { place } from './definition/placement';
import { MissingValues } from './errors';
import type { Instance } from './instance';
import { addressOf } from './remote/target';
import type { Caller } from './types';

/** Worked out from what is already known, so asking neither wakes a service nor keeps it awake. */
export function healthOf(
  service: Service,
  vault: Vault,
  all: Iterable<Instance>,
  unresolved?: HubError,
  failure?: HubError,
): Health {
  const live = [...all].filter((instance) => !instance.isStopping);
  const instances = live.map(({ pid, placement, runningCalls }) => ({ pid, project: placement.project, runningCalls }));
  if (!service.enabled) return { state: 'disabled', missing: [], instances };

  const missing = unresolved instanceof MissingValues ? unresolved.missing : missingSecrets(service, vault);
  const problem = missing.length > 0 ? new MissingValues(service, missing) : (unresolved ?? failure);
  const active = (['running', 'starting'] as const).find((state) => live.some((instance) => instance.state === state));
  // Tokens belong to the service, so an instance that is still connected is about to fail as well.
  const state = problem?.code === 'needs-sign-in' || !active ? stateAfter(problem) : active;
  return { state, ...(problem && { error: problem.message }), missing, instances };
}

export function stateAfter(problem: HubError | undefined): Health['state'] {
  if (!problem) return 'sleeping';
  return problem.code === 'needs-value' || problem.code === 'needs-sign-in' ? problem.code : 'failed';
}

/** Unlike a variable, a vault entry is known to be missing before any caller has come. */
function missingSecrets({ connection }: Service, vault: Vault): MissingValue[] {
  const names = namesReferredTo(connection, 'vault');
  const stored = names.length > 0 ? vault.names() : [];
  return names.filter((name) => !stored.includes(name)).map((name) => ({ kind: 'vault', name }));
}

/** Goes as far toward starting a service as is possible without doing so. */
export async function checkService(
  service: Service,
  caller: Caller,
  context: PoolContext,
  health: Health,
): Promise<Check> {
  const { slug } = service;
  const name = `Service ${slug}`;
  if (!service.enabled) return { name, status: 'ok', detail: 'It is disabled.' };
  try {
    const destination = await destinationOf(service, await place(service, caller, context), caller, context);
    const detail =
      destination.transport === 'stdio'
        ? `It runs ${destination.launch.file}.`
        : `It is at ${addressOf(destination.target).url.origin}.`;
    if (health.state === 'needs-sign-in') {
      return { name, status: 'failed', detail: 'It needs a sign-in.', fix: `Run \`patchbay service login ${slug}\`.` };
    }
    if (health.state !== 'failed') return { name, status: 'ok', detail: context.redactor.text(detail) };
    const fix = `Put that right, then run \`patchbay service restart ${slug}\`.`;
    return { name, status: 'warning', detail: health.error ?? detail, fix };
  } catch (error) {
    if (error instanceof MissingValues) return { name, status: 'failed', detail: error.detail, fix: error.fix };
    const fix = `Edit the definition of ${slug}, or disable it.`;
    return { name, status: 'failed', detail: context.redactor.text(messageOf(error)), fix };
  }
}
