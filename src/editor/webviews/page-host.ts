import { homedir, hostname } from 'node:os';
import { Disposable, env, type Event, type Webview, workspace } from 'vscode';
import type { HubLink } from '../../control/link';
import type { TrafficEntry } from '../../model/activity';
import { controlMethods } from '../../model/control/contract';
import { messageOf, parseInput } from '../../model/errors';
import type { JsonObject } from '../../model/mcp';
import {
  type Destination,
  type Feed,
  feedSchema,
  type PageMessage,
  pageMessageSchema,
  permitCall,
  type WindowMessage,
} from '../../model/webview';
import { canonicalPath, contains } from '../../platform/folders';
import { trustedFolders } from '../hub/workspace';
import { editorHandlers, isEditorMethod, type Pages } from './editor-methods';
import type { Feeds } from './feeds';

export interface PageHostOptions {
  hub: HubLink;
  feeds: Feeds;
  pages: Pages;
  workspaceId: () => string;
  /** The view or panel that holds the page. */
  frame: { readonly webview: Webview; readonly visible: boolean };
  visibilityChanged: Event<unknown>;
}

/** The window's end of one page: answers its calls, and keeps it told of the hub for as long as it is open. */
export class PageHost implements Disposable {
  private ready = false;
  private folders: string[] = [];
  private readonly calls = new Map<number, AbortController>();
  private readonly wanted = new Set<Feed>();
  private readonly watching = new Map<Feed, () => void>();
  private readonly listeners: Disposable;

  constructor(
    private readonly options: PageHostOptions,
    private destination: Destination,
  ) {
    const { hub, frame, visibilityChanged } = options;
    const refresh = (): void => this.refresh();
    this.listeners = Disposable.from(
      frame.webview.onDidReceiveMessage((message) => this.receive(parseInput(pageMessageSchema, message))),
      visibilityChanged(refresh),
      workspace.onDidChangeWorkspaceFolders(refresh),
      workspace.onDidGrantWorkspaceTrust(refresh),
      new Disposable(hub.stateChanged.on(refresh)),
      new Disposable(hub.on('changed', ({ topics }) => this.send({ type: 'changed', topics }))),
      new Disposable(hub.on('progress', (progress) => this.send({ type: 'progress', progress }))),
    );
  }

  show(destination: Destination): void {
    this.destination = destination;
    this.send({ type: 'show', destination });
  }

  dispose(): void {
    this.listeners.dispose();
    this.forgetPage();
  }

  private receive(message: PageMessage): void {
    switch (message.type) {
      case 'ready':
        this.forgetPage();
        this.ready = true;
        this.refresh();
        return this.show(this.destination);
      case 'call':
        return void this.answer(message);
      case 'cancel':
        return this.calls.get(message.id)?.abort();
      case 'watch':
        if (message.on) this.wanted.add(message.feed);
        else this.wanted.delete(message.feed);
        return this.syncFeeds();
    }
  }

  private async answer({ id, method, input }: Extract<PageMessage, { type: 'call' }>): Promise<void> {
    const call = new AbortController();
    this.calls.set(id, call);
    const reply = await this.run(method, input, call.signal).then(
      (output): WindowMessage => ({ type: 'result', id, output }),
      (error: unknown): WindowMessage => ({ type: 'failure', id, message: messageOf(error) }),
    );
    // A reloaded page numbers its calls afresh, and must not get an answer that was meant for the last one.
    if (this.calls.get(id) !== call) return;
    this.calls.delete(id);
    this.send(reply);
  }

  private async run(method: string, input: JsonObject, signal: AbortSignal): Promise<unknown> {
    const name = permitCall(this.destination.page, method, input);
    if (isEditorMethod(name)) return editorHandlers(this.options.pages)[name](input);
    return this.options.hub.call(name, parseInput(controlMethods[name].input, input), signal);
  }

  private refresh(): void {
    const { hub, frame, workspaceId } = this.options;
    this.folders = trustedFolders();
    this.send({
      type: 'surroundings',
      surroundings: {
        hub: hub.state,
        visible: frame.visible,
        workspace: workspaceId(),
        folders: this.folders,
        userFolder: process.platform === 'win32' ? undefined : canonicalPath(homedir()),
        machine: env.remoteName && hostname(),
      },
    });
    this.syncFeeds();
  }

  /** A feed runs only while the page can be seen and the hub is there, so it starts afresh when the hub has moved. */
  private syncFeeds(): void {
    const { hub, frame } = this.options;
    for (const feed of feedSchema.options) {
      const needed = this.wanted.has(feed) && frame.visible && hub.state.state === 'attached';
      if (needed === this.watching.has(feed)) continue;
      if (needed) {
        this.watching.set(feed, this.watch(feed));
      } else {
        this.watching.get(feed)?.();
        this.watching.delete(feed);
      }
    }
  }

  private watch(feed: Feed): () => void {
    const { feeds } = this.options;
    if (feed === 'audit') return feeds.audit(() => this.send({ type: 'changed', topics: ['audit'] }));
    return feeds.traffic((entries) => this.sendTraffic(entries));
  }

  private sendTraffic(entries: TrafficEntry[]): void {
    const roots = [...new Set(entries.map(({ root }) => root))];
    const foreign = new Set(roots.filter((root) => root && !this.folders.some((folder) => contains(folder, root))));
    this.send({ type: 'traffic', entries: entries.map((entry) => ({ ...entry, elsewhere: foreign.has(entry.root) })) });
  }

  private send(message: WindowMessage): void {
    if (this.ready) void this.options.frame.webview.postMessage(message);
  }

  private forgetPage(): void {
    this.ready = false;
    for (const call of this.calls.values()) call.abort();
    this.calls.clear();
    this.wanted.clear();
    this.syncFeeds();
  }
}
