import {
  Disposable,
  type Event,
  type ExtensionContext,
  Uri,
  ViewColumn,
  type WebviewPanel,
  type WebviewView,
  window,
} from 'vscode';
import type { HubLink } from '../../control/link';
import type { Destination, DestinationOf } from '../../model/webview';
import { Feeds } from './feeds';
import { loadPage } from './html';
import type { PageHost } from './page-host';

export interface WebviewOptions {
  context: ExtensionContext;
  hub: HubLink;
  workspaceId: () => string;
}

/** Each opens an editor tab, or brings the open one forward. `service` is an id. */
export interface Webviews extends Disposable {
  openInspector(options?: Omit<DestinationOf<'inspector'>, 'page'>): void;
  openPolicy(options?: { service?: string }): void;
  openServiceForm(options?: { service?: string }): void;
}

// A hidden page may hold a running call or a typed secret, and neither can be saved as state and restored.
const KEEP_ALIVE = { retainContextWhenHidden: true };

export function registerWebviews({ context, hub, workspaceId }: WebviewOptions): Webviews {
  const feeds = new Feeds(hub);
  const tabs = new Map<string, { panel: WebviewPanel; page: Promise<PageHost> }>();

  async function host(
    frame: WebviewView | WebviewPanel,
    visibilityChanged: Event<unknown>,
    destination: Destination,
  ): Promise<PageHost> {
    // Loaded with the first page, so that activation does not wait for the contract's schemas to be built.
    const { PageHost } = await import('./page-host');
    const pages = { open, close: (): void => void tabs.get(tabKey(destination))?.panel.dispose() };
    const page = new PageHost({ hub, feeds, pages, workspaceId, frame, visibilityChanged }, destination);
    frame.onDidDispose(() => page.dispose());
    loadPage(frame.webview, context.extensionUri);
    return page;
  }

  function adopt(panel: WebviewPanel, destination: Destination): void {
    const key = tabKey(destination);
    panel.iconPath = Uri.joinPath(context.extensionUri, 'media', 'icon.png');
    tabs.set(key, { panel, page: host(panel, panel.onDidChangeViewState, destination) });
    panel.onDidDispose(() => {
      if (tabs.get(key)?.panel === panel) tabs.delete(key);
    });
  }

  function open(destination: Destination): void {
    const tab = tabs.get(tabKey(destination));
    if (tab) {
      tab.panel.reveal();
      void tab.page.then((page) => page.show(destination));
    } else {
      const type = viewType(destination.page);
      adopt(window.createWebviewPanel(type, titleOf(destination), ViewColumn.Active, KEEP_ALIVE), destination);
    }
  }

  const registrations = Disposable.from(
    window.registerWebviewViewProvider(
      'patchbay.inspector',
      { resolveWebviewView: (view) => void host(view, view.onDidChangeVisibility, { page: 'inspector' }) },
      { webviewOptions: KEEP_ALIVE },
    ),
    ...(['inspector', 'policy'] as const).map((page) =>
      window.registerWebviewPanelSerializer(viewType(page), {
        deserializeWebviewPanel: (panel) => Promise.resolve(adopt(panel, { page })),
      }),
    ),
  );

  return {
    openInspector: (options) => open({ page: 'inspector', ...options }),
    openPolicy: (options) => open({ page: 'policy', ...options }),
    openServiceForm: (options) => open({ page: 'service', ...options }),
    dispose: () => void registrations.dispose(),
  };
}

function viewType(page: Destination['page']): string {
  return `patchbay.${page}Tab`;
}

/** Each service has a form of its own, so that opening one never discards what was typed into another. */
function tabKey(destination: Destination): string {
  return destination.page === 'service' ? `service:${destination.service ?? ''}` : destination.page;
}

function titleOf(destination: Destination): string {
  if (destination.page === 'service') return destination.service ? 'Edit MCP Service' : 'Add MCP Service';
  return destination.page === 'policy' ? 'Patchbay Policy' : 'Patchbay Inspector';
}
