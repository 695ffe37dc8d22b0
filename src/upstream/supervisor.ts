import { isDeepStrictEqual } from 'node:util';
import { referencesOf } from '../model/connection';
import { HubError } from '../model/errors';
import { CALL_METHODS, type Catalog, type JsonObject, type McpMessage } from '../model/mcp';
import { vaultNameFor, type Health, type Service, type ServiceLimits } from '../model/service';
import type { PoolContext } from './context';
import type { Placement } from './definition/placement';
import { Placements } from './definition/placements';
import { abortReason, StaleConnection } from './errors';
import { listBackOff } from './failures';
import { Fleet } from './fleet';
import type { Guards } from './guards';
import { healthOf } from './health';
import type { Instance } from './instance';
import { Subscriptions } from './subscriptions';
import type { Caller, Exchange } from './types';

const GUARDS: (keyof ServiceLimits)[] = [
  'maxConcurrent',
  'callsPerMinute',
  'retries',
  'retryIdempotent',
  'breakerFailures',
];

/** Runs `start` when there is room for one more start. */
export type StartQueue = <T>(start: () => Promise<T>) => Promise<T>;

/** Serves one service's callers, and follows the changes to its definition. */
export class Supervisor {
  readonly fleet: Fleet;
  readonly subscriptions = new Subscriptions((caller, signal, work) => this.onInstance(caller, signal, work));
  private placements: Placements;
  /** Why the definition did not resolve for the latest caller. */
  private unresolved: HubError | undefined;
  private guards: Promise<Guards> | undefined;
  private readonly discoveries = new Map<string, Promise<Catalog>>();
  /** Why nothing may start any more. */
  private closed: HubError | undefined;

  constructor(
    service: Service,
    private readonly context: PoolContext,
    private readonly queue: StartQueue,
  ) {
    this.fleet = new Fleet(service, context);
    this.placements = this.newPlacements();
    this.fleet.instanceRetired.on((instance) => this.subscriptions.moveFrom(instance));
  }

  get service(): Service {
    return this.fleet.service;
  }

  health(): Health {
    return healthOf(this.service, this.context.vault, this.fleet.all, this.unresolved, this.fleet.failures.latest);
  }

  async catalog(caller: Caller): Promise<Catalog | undefined> {
    const placement = this.placements.known(caller) ?? (await this.place(caller).catch(() => undefined));
    if (!placement) return undefined;
    const instance = this.fleet.find(placement, caller);
    // An agent lists again when its roots change, so this is the first that the pool hears of it.
    if (instance?.state === 'running') instance.session?.prepare(placement, undefined);
    return instance?.catalog ?? this.fleet.cache.catalog(placement);
  }

  async discover(caller: Caller): Promise<Catalog> {
    const placement = await this.place(caller);
    const { launchKey } = placement;
    const own = this.fleet.find(placement, caller);
    if (own) return own.list();
    // However many callers ask at once, one start answers them all.
    let discovery = this.discoveries.get(launchKey);
    if (!discovery) {
      discovery = this.queue(() => this.startToList(caller)).finally(() => {
        if (this.discoveries.get(launchKey) === discovery) this.discoveries.delete(launchKey);
      });
      this.discoveries.set(launchKey, discovery);
    }
    return discovery;
  }

  request(caller: Caller, request: McpMessage, exchange: Exchange): Promise<JsonObject> {
    const { signal } = exchange;
    const run = (): Promise<JsonObject> =>
      this.onInstance(caller, signal, (instance, placement) => instance.request(placement, caller, request, exchange));
    const { limits } = this.service;
    // Completions come with every keystroke and tasks are polled, which would use up what is allowed for calls.
    if (!GUARDS.some((name) => limits[name]) || !CALL_METHODS.has(request.method)) return run();
    this.guards ??= import('./guards').then(({ Guards }) => new Guards(this.service));
    return this.guards.then((guards) =>
      guards.run({ run, signal, isRepeatable: () => this.isRepeatable(caller, request) }),
    );
  }

  update(service: Service): void {
    const before = this.service;
    this.fleet.service = service;
    if (!isDeepStrictEqual(before.limits, service.limits)) {
      this.guards = undefined;
      for (const instance of this.fleet.active.values()) instance.watchIdleness();
    }
    if (before.enabled !== service.enabled) {
      if (!service.enabled) void this.fleet.stopAll(interruption(service, 'was disabled'));
      this.startAfresh();
    }
    if (!isDeepStrictEqual(launchSettings(before), launchSettings(service))) this.supersede(() => true);
  }

  vaultChanged(names: readonly string[]): void {
    const { id, connection } = this.service;
    const refersToThem = (definition: Service['connection']): boolean =>
      referencesOf(definition).some(
        (to) => (to.kind === 'vault' || to.kind === 'env') && names.includes(vaultNameFor(id, to)),
      );
    if (!refersToThem(connection)) return;
    // Other credentials may see other tools.
    this.fleet.forgetCatalogs();
    // A path is filled in at once, so there the resolved definition no longer shows where it came from.
    const inPath = connection.transport === 'stdio' && refersToThem({ ...connection, command: '', args: [], env: {} });
    this.supersede(({ placement }) => inPath || refersToThem(placement.definition.connection));
  }

  /** Lets the chosen instances finish their calls, while the next call starts new ones. */
  supersede(chosen: (instance: Instance) => boolean): void {
    for (const instance of this.fleet.all) if (chosen(instance)) instance.supersede();
    this.startAfresh();
  }

  async restart(): Promise<void> {
    const stopping = this.fleet.stopAll(interruption(this.service, 'was restarted'));
    this.guards = undefined;
    // People restart a server that they have changed, and every project should see its new tools.
    this.fleet.forgetCatalogs();
    this.startAfresh();
    await stopping;
  }

  close(what: string): Promise<void> {
    this.closed = new HubError('unavailable', `${this.service.slug} ${what}.`);
    this.subscriptions.endWhere(() => true);
    return this.fleet.stopAll(interruption(this.service, what));
  }

  private async startToList(caller: Caller): Promise<Catalog> {
    const placement = await this.place(caller);
    const barrier = this.fleet.failures.barrier(placement.launchKey, listBackOff);
    if (barrier && !this.fleet.find(placement, caller)) throw barrier.error;
    return this.obtain(placement, caller).list();
  }

  /** A connection that turns out to have ended before the request left is replaced, once. */
  private async onInstance<T>(
    caller: Caller,
    signal: AbortSignal,
    work: (instance: Instance, placement: Placement) => Promise<T>,
  ): Promise<T> {
    for (let renewed = false; ; renewed = true) {
      let placement = this.placements.known(caller) ?? (await this.place(caller));
      let instance = this.fleet.find(placement, caller);
      if (!instance) {
        await this.fleet.backOff(placement, signal);
        placement = await this.place(caller);
        if (signal.aborted) throw abortReason(signal);
        instance = this.obtain(placement, caller);
      }
      try {
        return await work(instance, placement);
      } catch (error) {
        if (renewed || !(error instanceof StaleConnection)) throw error;
      }
    }
  }

  private obtain(placement: Placement, caller: Caller): Instance {
    const { slug, enabled } = this.service;
    if (this.closed) throw this.closed;
    if (!enabled) {
      throw new HubError('disabled', `${slug} is disabled. Enable it with: patchbay service enable ${slug}`);
    }
    return this.fleet.obtain(placement, caller);
  }

  /** The definition may change while it is being resolved. */
  private async place(caller: Caller): Promise<Placement> {
    for (;;) {
      const { placements } = this;
      const placement = await placements.find(caller);
      if (placements === this.placements) return placement;
    }
  }

  private newPlacements(): Placements {
    const report = (error?: HubError): void => {
      if (placements !== this.placements || error?.message === this.unresolved?.message) return;
      this.unresolved = error;
      this.fleet.healthChanged.emit();
    };
    const placements: Placements = new Placements(() => this.service, this.context, report);
    return placements;
  }

  private startAfresh(): void {
    this.placements = this.newPlacements();
    this.unresolved = undefined;
    this.discoveries.clear();
    this.fleet.failures.clear();
    this.fleet.catalogChanged.emit();
    this.fleet.healthChanged.emit();
  }

  private isRepeatable(caller: Caller, { method, params }: McpMessage): boolean {
    if (method !== 'tools/call') return true;
    const placement = this.placements.known(caller);
    const tools =
      placement && (this.fleet.find(placement, caller)?.catalog ?? this.fleet.cache.catalog(placement))?.tools;
    const hints = tools?.find(({ name }) => name === params?.name)?.annotations;
    return hints?.readOnlyHint === true || hints?.idempotentHint === true;
  }
}

/** What decides how a service's instances run. */
function launchSettings({ connection, sharing, sendRoots, scopes, source }: Service): unknown {
  return [connection, sharing, sendRoots, sharing === 'all' && scopes, source?.projectVariable];
}

function interruption({ slug }: Service, what: string): HubError {
  return new HubError('interrupted', `${slug} ${what} during the call, so its outcome is unknown.`);
}
