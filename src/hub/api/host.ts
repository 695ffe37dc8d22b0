import { rewriteHttpEntries } from '../../clients/api';
import type { ClientsDeps } from '../../clients/deps';
import { usableFolders } from '../../gateway/roots';
import { EDITOR_AGENT_ID } from '../../model/agent';
import type { HandlersOf } from '../../model/control/contract';
import type { EditorWindow, hubMethods } from '../../model/control/hub';
import { parseInput } from '../../model/errors';
import { settingsSchema, type Registry } from '../../model/registry';
import { addAgent, findAgent } from '../../registry/agents';
import { whenClosed } from '../audience';
import type { HubParts } from '../parts';
import { statusOf } from '../status';
import { diagnose } from './doctor';
import { withChanges } from './lookup';

export function hostApi(parts: HubParts, clients: ClientsDeps): HandlersOf<typeof hubMethods> {
  const { gateway, port, store } = parts;
  return {
    'hub.status': () => statusOf(parts),
    'hub.doctor': (from) => diagnose(parts, clients, from),
    'hub.movePort': async ({ port: wanted }) => {
      const state = await port.move(wanted);
      return { endpoint: state, problems: await rewriteHttpEntries(clients) };
    },
    'settings.get': () => store.current.settings,
    'settings.update': (changes) =>
      store.update((draft) => {
        const settings = parseInput(settingsSchema, withChanges(draft.settings, changes));
        if (settings.tokenlessAgent !== undefined && 'tokenlessAgent' in changes) {
          settings.tokenlessAgent = findAgent(draft, settings.tokenlessAgent).id;
        }
        return (draft.settings = settings);
      }),
    'window.announce': (announced, { connection }) => {
      const window = {
        ...announced,
        workspace: { ...announced.workspace, folders: usableFolders(announced.workspace.folders) },
      };
      const isNew = !gateway.windows.get(connection);
      gateway.windows.set(connection, window);
      if (isNew) whenClosed(connection, () => gateway.windows.delete(connection));
      // A broken registry is shown as a problem already, and must not keep a window from the last good state.
      if (!store.problem) store.update((draft) => registerWindow(draft, window));
    },
  };
}

function registerWindow(draft: Registry, { workspace }: EditorWindow): void {
  const index = draft.workspaces.findIndex(({ id }) => id === workspace.id);
  draft.workspaces[index < 0 ? draft.workspaces.length : index] = workspace;
  if (draft.agents.some(({ id }) => id === EDITOR_AGENT_ID)) return;
  addAgent(draft, { name: 'Editor', allow: ['*'] });
}
