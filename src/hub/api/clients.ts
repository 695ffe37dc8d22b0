import { toolLimitOf } from '../../clients/api';
import type { ClientsDeps } from '../../clients/deps';
import { installLauncher } from '../../control/launcher';
import { endpointUrl } from '../../endpoint/http/server';
import { Scopes } from '../../gateway/scope';
import { EDITOR_AGENT_ID, type Agent } from '../../model/agent';
import type { Variables } from '../../model/connection';
import { messageOf } from '../../model/errors';
import { findCommand, loginVariables } from '../../upstream/environment';
import type { HubParts } from '../parts';
import { placeService } from './lookup';

/** What import and connect need from the layers above them. */
export function clientsDeps(parts: HubParts): ClientsDeps {
  const { audience, gateway, options, pool, port, store, vault } = parts;
  const variables = async (project?: string): Promise<Variables> => ({
    ...(await loginVariables()),
    ...gateway.windows.variablesFor(project),
  });
  return {
    home: options.home,
    store,
    vault,
    variables,
    endpointUrl: (workspace) => endpointUrl(port.state.port, workspace),
    launcher: () => installLauncher(options.home, options.distFolder),
    viewFrom(root) {
      const scopes = new Scopes(store.current);
      const place = scopes.locate(root, [root]);
      return { services: scopes.visibleFrom([place]).map(({ service }) => service), project: place.project };
    },
    async reach(service, from) {
      try {
        const { tools } = await pool.discover(service, placeService(parts, service, from).placement.caller);
        return { ...pool.health(service), tools: tools.map(({ name }) => name) };
      } catch (error) {
        // The service's own health may be that of an instance in another project.
        const health = pool.health(service);
        const waits = health.state === 'needs-sign-in' || health.state === 'needs-value';
        const cause = messageOf(gateway.pipeline.scrubbed(error));
        return { ...health, state: waits ? health.state : 'failed', error: cause, tools: [] };
      }
    },
    findCommand: async (command, project) => findCommand(command, await variables(project), project ?? options.home),
    sourcesChanged: () => audience.announce('sources'),
  };
}

export function toolLimit({ id, client }: Agent): number | undefined {
  return toolLimitOf(id === EDITOR_AGENT_ID ? 'vscode' : client);
}
