import type { Variables } from '../model/connection';
import type { Standpoint } from '../model/control/viewpoint';
import type { Health, Service } from '../model/service';
import type { RegistryStore } from '../registry/store';
import type { Vault } from '../registry/vault';

/** What this layer needs from those above it. */
export interface ClientsDeps {
  home: string;
  store: RegistryStore;
  vault: Vault;
  variables(project?: string): Promise<Variables>;
  endpointUrl(workspace?: string): string;
  /** The stable way to run the CLI. */
  launcher(): Promise<{ command: string; args: string[] }>;
  /** The services that a root sees, the global ones first, and the project that they run in. */
  viewFrom(root: string): { services: Service[]; project: string | undefined };
  /** Connects once, as a caller that stands there. */
  reach(service: Service, from?: Standpoint): Promise<Health & { tools: string[] }>;
  findCommand(command: string, project?: string): Promise<string | undefined>;
  sourcesChanged(): void;
}

/** For a request from a shell, whose variables win over those of the window and the login shell. */
export function seenFrom(deps: ClientsDeps, { root, variables }: Standpoint): ClientsDeps {
  return {
    ...deps,
    variables: async (project) => ({ ...(await deps.variables(project)), ...variables, ...(root && { PWD: root }) }),
    reach: (service, from) => deps.reach(service, { variables, ...from }),
  };
}
