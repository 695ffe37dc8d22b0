import { existsSync } from 'node:fs';
import type { Health, Service } from '../../model/service';
import type { ClientsDeps } from '../deps';
import { anchored, isRelative } from '../import/scopes';

export interface Contact extends Health {
  tools: string[];
  /** Whether a global service starts only in a project that has its files. */
  neededProject?: boolean;
}

/** By service id. */
export type Contacts = Map<string, Contact>;

/** Reaches every enabled service once, so that a tool's first list is complete. */
export async function contactServices(deps: ClientsDeps): Promise<Contacts> {
  const { services, workspaces } = deps.store.current;
  // Starting a server in a folder may run that folder's code, so only those that the user has trusted are tried.
  const projects = [
    ...new Set([...workspaces.flatMap(({ folders }) => folders), ...services.flatMap(({ scopes }) => scopes)]),
  ];
  const reach = async (service: Service): Promise<[string, Contact]> => {
    const contact = await deps.reach(service);
    const root = wasReached(contact) ? undefined : projects.find((project) => hasFilesOf(service, project));
    return [
      service.id,
      root === undefined ? contact : { ...(await deps.reach(service, { root })), neededProject: true },
    ];
  };
  return new Map(await Promise.all(services.filter(({ enabled }) => enabled).map(reach)));
}

/** A sleeping service that listed nothing may never have started. */
export function wasReached(contact: Contact | undefined): contact is Contact & { state: 'running' | 'sleeping' } {
  return contact?.state === 'running' || (contact?.state === 'sleeping' && contact.tools.length > 0);
}

export function whyUnreached({ slug, scopes, connection }: Service, contact: Contact | undefined): string {
  if (contact?.state === 'needs-sign-in') return `${slug} waits for a sign-in`;
  if (contact?.state === 'needs-value') return `${slug} needs a value`;
  if (
    scopes.length === 0 &&
    connection.transport === 'stdio' &&
    isRelative(connection.cwd) &&
    !contact?.neededProject
  ) {
    const advice = 'Open one that has it in the editor, or give a full path with `patchbay service edit --cwd`';
    return `${slug} has a relative cwd, which none of the hub's projects has. ${advice}`;
  }
  const cause = contact?.error?.replace(/(\. Its last output:)?\n[^]*/, '');
  return `the hub could not reach ${slug}${cause ? ` (${cause})` : ''}`;
}

/** Whether a global service names a folder or script relative to its caller's project, and this project has it. */
function hasFilesOf({ scopes, connection }: Service, project: string): boolean {
  const there = anchored(connection, project);
  if (scopes.length > 0 || connection.transport !== 'stdio' || there.transport !== 'stdio') return false;
  const words = ({ cwd = '', command, args }: typeof there): string[] => [cwd, command, ...args];
  const written = words(connection);
  return words(there).some((word, index) => word !== written[index] && existsSync(word));
}
