import { type ExtensionContext, window, workspace as editorWorkspace } from 'vscode';
import { HubLink } from '../control/link';
import { messageOf } from '../model/errors';
import { portOverride } from '../platform/port-override';
import { stateHome } from '../platform/state-home';
import type { App } from './app';
import { receiveApprovals } from './approvals';
import { receiveSignIns } from './browser';
import { serveChat } from './chat';
import { registerCommands } from './commands/register';
import { ConfigChecks } from './config-checks';
import { HubState } from './hub/state';
import { Workspace } from './hub/workspace';
import { giveNotices } from './notices';
import { showStatus } from './status-bar';
import { showAgents, showServices } from './trees/views';
import { Documents } from './ui/documents';
import { reportError } from './ui/messages';
import { registerWebviews } from './webviews/register';

/** Puts the window's parts together, and gives the link to the hub, which must be closed last. */
export function start(context: ExtensionContext): HubLink {
  const log = window.createOutputChannel('Patchbay', { log: true });
  const onError = (error: unknown): void => log.warn(messageOf(error));
  const home = stateHome();
  const distFolder = context.asAbsolutePath('dist');
  const hub = new HubLink({ home, distFolder, host: hostKind(), port: portOrComplaint() });
  const workspace = new Workspace(hub, onError);
  const state = new HubState(hub, workspace, context.globalState, onError);
  const documents = new Documents();
  const webviews = registerWebviews({ context, hub, workspaceId: () => workspace.id });
  const app: App = { context, hub, workspace, state, documents, webviews, log };

  context.subscriptions.push(
    workspace,
    state,
    documents,
    webviews,
    registerCommands(app),
    showStatus(app),
    showServices(app),
    showAgents(app),
    serveChat(app),
    receiveApprovals(app),
    receiveSignIns(app),
    giveNotices(app),
    new ConfigChecks(app),
    editorWorkspace.onDidChangeConfiguration(
      (change) => change.affectsConfiguration('patchbay.runInBackground') && hub.setHost(hostKind()),
    ),
    log,
  );
  hub
    .start()
    // Connected AI tools run a copy of the bridge, which has to follow updates of the extension and of the editor.
    .then(async () => (await import('../control/launcher')).refreshLauncher(home, distFolder))
    .catch(onError);
  return hub;
}

function hostKind(): 'background' | 'window' {
  return editorWorkspace.getConfiguration('patchbay').get('runInBackground') ? 'background' : 'window';
}

/** The editor does not tell its user why an activation threw, so the hub starts on its own port instead. */
function portOrComplaint(): number | undefined {
  try {
    return portOverride();
  } catch (error) {
    reportError(error);
    return undefined;
  }
}
