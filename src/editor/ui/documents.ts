import {
  commands,
  Disposable,
  EventEmitter,
  type Tab,
  TabInputText,
  TabInputTextDiff,
  Uri,
  window,
  workspace,
} from 'vscode';
import { plain } from '../text';

const SCHEME = 'patchbay';
/** For a closed tab that the user goes back to. */
const GONE = 'This text was kept only while it was open. Run the command again.\n';

/** A document's name gives its tab a title and its text a language. `query` is for the commands in its title bar. */
export interface Page {
  name: string;
  text: string;
  query?: string;
}

/** Read-only documents that live in memory: logs, reports, and the two sides of a preview. */
export class Documents implements Disposable {
  private readonly texts = new Map<string, string>();
  private readonly changed = new EventEmitter<Uri>();
  private readonly subscriptions = Disposable.from(
    this.changed,
    workspace.registerTextDocumentContentProvider(SCHEME, {
      onDidChange: this.changed.event,
      provideTextDocumentContent: (uri) => this.texts.get(uri.toString()) ?? GONE,
    }),
    workspace.onDidCloseTextDocument(({ uri }) => this.texts.delete(uri.toString())),
  );

  async show(page: Page): Promise<Uri> {
    const uri = this.put(page);
    await window.showTextDocument(uri);
    return uri;
  }

  /** Gives the right-hand side. */
  async compare(title: string, before: Page, after: Page): Promise<Uri> {
    const sides = [this.put(before, 'before'), this.put(after, 'after')] as const;
    await commands.executeCommand('vscode.diff', ...sides, plain(title), { preview: true });
    return sides[1];
  }

  /** The right-hand side of the diff in the active tab, if it is one of these. */
  activeComparison(): { uri: Uri; text: string } | undefined {
    const input = window.tabGroups.activeTabGroup.activeTab?.input;
    if (!(input instanceof TabInputTextDiff)) return undefined;
    const text = this.texts.get(input.modified.toString());
    return text === undefined ? undefined : { uri: input.modified, text };
  }

  /** Replaces a document's text, if it is open. */
  update(uri: Uri, text: string): void {
    if (!this.texts.has(uri.toString()) || this.texts.get(uri.toString()) === text) return;
    this.texts.set(uri.toString(), text);
    this.changed.fire(uri);
  }

  isShown(uri: Uri): boolean {
    return tabsOf(uri).length > 0;
  }

  async close(uri: Uri): Promise<void> {
    await window.tabGroups.close(tabsOf(uri), true);
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private put({ name, text, query }: Page, fragment?: string): Uri {
    const uri = Uri.from({ scheme: SCHEME, path: `/${plain(name).replaceAll(/[/\\]/g, '-')}`, query, fragment });
    this.texts.set(uri.toString(), text);
    this.changed.fire(uri);
    return uri;
  }
}

function tabsOf(uri: Uri): Tab[] {
  return window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => {
      const shown = input instanceof TabInputTextDiff ? input.modified : input instanceof TabInputText && input.uri;
      return shown && shown.toString() === uri.toString();
    });
}
