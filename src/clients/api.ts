import pLimit from 'p-limit';
import type { clientMethods } from '../model/control/clients';
import type { ControlConnection, HandlersOf } from '../model/control/contract';
import { connect } from './connect/connect';
import { disconnect } from './connect/disconnect';
import { readyEntry } from './connect/hub-entry';
import { seenFrom, type ClientsDeps } from './deps';
import { exportServices } from './export';
import { applyImport, parseSnippet, previewImport } from './import/importer';
import { inspect } from './inspect';
import { findClient, KNOWN_CLIENTS } from './known-clients';
import { listClients } from './status';
import { watchSources } from './watch';

export { rewriteHttpEntries } from './connect/http-entries';
export { connectionChecks } from './status';

export function clientsApi(deps: ClientsDeps): HandlersOf<typeof clientMethods> {
  // Each change decides from the state that it read, so no two may overlap.
  const inTurn = pLimit(1);
  const watches = new WeakMap<ControlConnection, AbortController>();
  return {
    'import.scan': (request) => previewImport(seenFrom(deps, request), request),
    'import.apply': (request) => inTurn(() => applyImport(seenFrom(deps, request), request)),
    'import.parse': ({ text }) => parseSnippet(deps, text),
    'client.list': (request) => listClients(seenFrom(deps, request), request.projects),
    'client.connect': (request, { signal }) =>
      inTurn(() => connect(seenFrom(deps, request), findClient(request.client), { ...request, signal })),
    'client.disconnect': (request) =>
      inTurn(() => disconnect(seenFrom(deps, request), findClient(request.client), request.dryRun)),
    'client.entry': ({ client, ...options }) =>
      inTurn(() => readyEntry(deps, client === undefined ? undefined : findClient(client), options)),
    'client.export': ({ client, ...options }) => exportServices(deps, findClient(client), options),
    'client.inspect': (request) => inspect(seenFrom(deps, request), request.file, request.text),
    'client.watch': ({ projects }, { connection }) => {
      const watch = new AbortController();
      watches.get(connection)?.abort();
      watches.set(connection, watch);
      connection.closed.addEventListener('abort', () => watch.abort(), { signal: watch.signal });
      if (connection.closed.aborted) watch.abort();
      return watchSources(deps, projects, watch.signal);
    },
  };
}

/** How many tools a kind of AI tool accepts, where it has a limit. */
export function toolLimitOf(client: string | undefined): number | undefined {
  return KNOWN_CLIENTS.find(({ id }) => id === client)?.toolLimit;
}
