import type { ExtensionContext } from 'vscode';
import type { HubLink } from './control/link';
import type * as Editor from './editor/start';
import { CodeCache } from './platform/code-cache';

let hub: HubLink | undefined;

/** All extensions share this thread, so the bundle comes with its compiled code where that has been kept. */
export function activate(context: ExtensionContext): void {
  const bundles = new CodeCache(context.asAbsolutePath('dist'), context.globalStorageUri.fsPath);
  // The bundle is built from that module.
  hub = (bundles.require('editor.js') as typeof Editor).start(context);
}

/** If this window hosts, running calls get their last moments here and another window takes over. */
export function deactivate(): Promise<void> | undefined {
  return hub?.close();
}
