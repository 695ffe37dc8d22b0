import { randomBytes } from 'node:crypto';
import { posix } from 'node:path';
import { Disposable, workspace } from 'vscode';
import type { HubLink } from '../../control/link';
import type { EditorWindow } from '../../model/control/hub';
import type { ServiceRef } from '../../model/control/viewpoint';
import type { Service } from '../../model/service';
import { nameHash, slugify } from '../../model/slug';
import { Emitter } from '../../platform/emitter';
import { canonicalPath, contains } from '../../platform/folders';

/** What the editor sets for its own extension host, and no service should inherit. */
const HOST_VARIABLE = /^(ELECTRON_|VSCODE_)/;

/** This window's workspace, and what the hub is told about it. */
export class Workspace implements Disposable {
  readonly id = workspaceId();
  readonly chatToken = `pb_${randomBytes(32).toString('base64url')}`;
  /** The hub has just learnt of this window, or of a change in it. */
  readonly announced = new Emitter();
  /** Settles once the hub knows the workspace's id, so that questions may use it, or once they are sure to fail. */
  known: Promise<void>;
  private readonly subscriptions: Disposable;

  constructor(
    private readonly hub: HubLink,
    private readonly onError: (error: unknown) => void,
  ) {
    this.known = new Promise((resolve) => {
      this.announced.on(resolve);
      hub.stateChanged.on(({ state }) => state === 'failed' && resolve());
    });
    this.subscriptions = Disposable.from(
      new Disposable(hub.stateChanged.on(() => this.announce())),
      workspace.onDidChangeWorkspaceFolders(() => this.announce()),
      workspace.onDidGrantWorkspaceTrust(() => this.announce()),
      workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('http') && this.announce()),
    );
  }

  get folders(): string[] {
    return trustedFolders();
  }

  /** Where imports may look, and where they must not. */
  get places(): { projects: string[]; untrusted: string[] } {
    return { projects: this.folders, untrusted: workspace.isTrusted ? [] : foldersOnDisk() };
  }

  get viewpoint(): { workspace: string } {
    return { workspace: this.id };
  }

  /** Names a service, with the folder of this workspace that it would run in. */
  refer({ id, scopes }: Pick<Service, 'id' | 'scopes'>): ServiceRef {
    const { folders } = this;
    const scoped = folders.find((folder) => scopes.some((scope) => contains(scope, folder)));
    return { service: id, root: scopes.length > 0 ? scoped : folders[0] };
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private announce(): void {
    if (this.hub.state.state !== 'attached') return;
    this.known = this.hub.call('window.announce', this.describe()).then(() => this.announced.emit(), this.onError);
  }

  private describe(): EditorWindow {
    const http = workspace.getConfiguration('http');
    // A repository can set `http.proxy`, so only the user's own value may steer the hub's traffic.
    const url = http.inspect<string>('proxy')?.globalValue;
    const variables = Object.entries(process.env).flatMap(([name, value]): [string, string][] =>
      value === undefined || HOST_VARIABLE.test(name) ? [] : [[name, value]],
    );
    return {
      workspace: { id: this.id, name: workspace.name ?? 'No folder', folders: this.folders },
      variables: Object.fromEntries(variables),
      chatToken: this.chatToken,
      proxy: url ? { url, bypass: http.inspect<string[]>('noProxy')?.globalValue ?? [] } : undefined,
    };
  }
}

/** An untrusted workspace has none. */
export function trustedFolders(): string[] {
  return workspace.isTrusted ? foldersOnDisk() : [];
}

function foldersOnDisk(): string[] {
  const folders = workspace.workspaceFolders ?? [];
  return folders.filter(({ uri }) => uri.scheme === 'file').map(({ uri }) => canonicalPath(uri.fsPath));
}

/** Made from where the workspace is kept, so it lasts through restarts and through changes to its folders. */
function workspaceId(): string {
  const place = workspace.workspaceFile ?? workspace.workspaceFolders?.[0]?.uri;
  return place ? `${slugify(posix.parse(place.path).name)}-${nameHash(place.toString())}` : 'no-folder';
}
