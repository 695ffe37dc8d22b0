import { setImmediate as nextTurn } from 'node:timers/promises';
import { Emitter } from '../platform/emitter';
import { Approvals } from './approvals';
import type { GatewayContext, GatewayDependencies } from './context';
import { Discovery } from './discovery';
import { FileProblems } from './file-problems';
import { ListWatcher, type ListKind } from './list-watcher';
import type { Visitor } from './outlook';
import { Pipeline } from './pipeline';
import { Presence } from './presence';
import { Quotas } from './quotas';
import { SearchMode } from './search-mode';
import { State } from './state';
import { ToolHistory } from './tool-history';
import { View } from './view';
import { ViewCache } from './view-cache';
import { Windows } from './windows';

// Long enough for one action's several changes to reach an agent as one.
const COALESCE_MS = 30;

/** Decides what each agent sees and may call. Every route holds views of it and calls through its pipeline. */
export class Gateway {
  readonly windows = new Windows();
  readonly views = new ViewCache((visitor) => this.open(visitor));
  readonly context: GatewayContext;
  readonly pipeline: Pipeline;
  readonly searchMode: SearchMode;
  /** The registry or the windows changed, and with them perhaps who may come in. */
  readonly stateChanged = new Emitter();
  private readonly watchers = new Set<ListWatcher>();
  private checking: NodeJS.Timeout | undefined;
  private mayHaveNewServices = false;

  constructor(dependencies: GatewayDependencies) {
    const { home, store, pool } = dependencies;
    const fileProblems = new FileProblems();
    const history = new ToolHistory(home, fileProblems);
    this.context = {
      ...dependencies,
      state: new State(store.current, this.windows),
      approvals: new Approvals(),
      discovery: new Discovery(pool),
      fileProblems,
      history,
      presence: new Presence((callerKey) => pool.release(callerKey)),
      quotas: new Quotas(home, fileProblems),
    };
    this.pipeline = new Pipeline(this.context);
    this.searchMode = new SearchMode(this.pipeline);

    store.changed.on(() => this.renewState());
    this.windows.changed.on(() => this.renewState());
    history.changed.on(() => this.checkListsSoon());
    pool.catalogChanged.on((serviceId) => {
      const service = store.current.services.find(({ id }) => id === serviceId);
      const catalog = pool.lastCatalog(serviceId);
      if (service && catalog) history.held(service, catalog);
      // With no catalog, this is a sign-in or a supplied value, after which the service may start at last.
      this.checkListsSoon(!catalog);
    });
  }

  open(visitor: Visitor): View {
    return new View(this.context, visitor);
  }

  /** Follows a view's lists until `stop` is called. */
  watch(view: View, onChange: (kind: ListKind) => void): { watcher: ListWatcher; stop: () => void } {
    const watcher = new ListWatcher(view, onChange);
    this.watchers.add(watcher);
    return { watcher, stop: () => void this.watchers.delete(watcher) };
  }

  close(): void {
    this.context.history.catchUp();
    this.context.quotas.flush();
    this.context.fileProblems.close();
    this.views.close();
    this.watchers.clear();
    clearTimeout(this.checking);
  }

  private renewState(): void {
    this.context.state = new State(this.context.store.current, this.windows);
    this.pipeline.enforceStops();
    this.views.sweep();
    this.stateChanged.emit();
    this.checkListsSoon(true);
  }

  private checkListsSoon(mayHaveNewServices = false): void {
    this.mayHaveNewServices ||= mayHaveNewServices;
    this.checking ??= setTimeout(() => void this.checkLists(), COALESCE_MS).unref();
  }

  private async checkLists(): Promise<void> {
    const discover = this.mayHaveNewServices;
    this.mayHaveNewServices = false;
    this.checking = undefined;
    for (const watcher of this.watchers) {
      void (discover ? watcher.refresh() : watcher.check());
      // With thousands of sessions, calls must get their turn in between.
      await nextTurn();
    }
  }
}
