import { rm } from 'node:fs/promises';
import pLimit from 'p-limit';
import type { Check } from '../model/control/hub';
import { HubError } from '../model/errors';
import type { Catalog, JsonObject, McpMessage } from '../model/mcp';
import type { Health, Service } from '../model/service';
import { Emitter } from '../platform/emitter';
import { atMost } from '../platform/waiting';
import type { PoolContext, PoolDependencies } from './context';
import { destinationOf } from './definition/launch';
import { place, type Placement } from './definition/placement';
import { checkService, healthOf } from './health';
import { Instance } from './instance';
import { ChildRecords } from './process/records';
import type { RemoteTarget } from './remote/target';
import { ServiceLog } from './service-log';
import { Supervisor, type StartQueue } from './supervisor';
import { timingsFrom, type Timings } from './timings';
import type { Caller, Exchange, Peer } from './types';

export const STARTS_AT_ONCE = 8;

/** The hub's side of every service: starts each when it is needed, forwards to it, and ends it when it is not. */
export class Pool {
  /** The id of a service for which `catalog` may now give something else. */
  readonly catalogChanged = new Emitter<string>();
  readonly healthChanged = new Emitter<string>();

  private readonly context: PoolContext;
  private readonly supervisors = new Map<string, Supervisor>();
  private readonly probes = new Set<Instance>();
  private readonly removals = new Set<Promise<void>>();
  private readonly slots = pLimit(STARTS_AT_ONCE);
  private readonly stopListening: (() => void)[];
  private closed = false;

  constructor(dependencies: PoolDependencies, timings: Partial<Timings> = {}) {
    const { home, vault, remotes } = dependencies;
    this.context = {
      ...dependencies,
      timings: { ...timingsFrom(process.env), ...timings },
      children: new ChildRecords(home),
      logLevels: new WeakMap(),
    };
    this.stopListening = [
      vault.changed.on((names) => this.supervisors.forEach((supervisor) => supervisor.vaultChanged(names))),
      remotes.signedIn.on((serviceId) => this.supervisors.get(serviceId)?.supersede(() => true)),
    ];
  }

  get processCount(): number {
    return this.context.children.count;
  }

  /** Whether a connected caller has used a process that still runs. */
  get inUse(): boolean {
    return this.instances().some(({ pid, users }) => pid !== undefined && users.size > 0);
  }

  /** The pool serves the services that it was last given, as they were then. */
  sync(services: readonly Service[]): void {
    if (this.closed) return;
    const ids = new Set(services.map(({ id }) => id));
    for (const [id, supervisor] of this.supervisors) if (!ids.has(id)) this.remove(supervisor);
    for (const service of services) {
      const supervisor = this.supervisors.get(service.id);
      if (!supervisor) this.add(service);
      else if (supervisor.service !== service) supervisor.update(service);
    }
  }

  /** The list of the caller's running instance, or else the cached one. Starts nothing. */
  async catalog(service: Service, caller: Caller): Promise<Catalog | undefined> {
    return this.supervisors.get(service.id)?.catalog(caller);
  }

  /** Connects if need be. */
  async discover(service: Service, caller: Caller): Promise<Catalog> {
    return this.supervisorOf(service).discover(caller);
  }

  /** Rejects with the service's own `RpcError`, or with a `HubError`. */
  async request(service: Service, caller: Caller, request: McpMessage, exchange: Exchange): Promise<JsonObject> {
    return this.supervisorOf(service).request(caller, request, exchange);
  }

  /** Returns the function that ends the subscription. Until then it survives reconnects. */
  async subscribe(service: Service, caller: Caller, uri: string, peer: Peer): Promise<() => void> {
    return this.supervisorOf(service).subscriptions.add(caller, uri, peer);
  }

  setLogLevel(peer: Peer, level: string): void {
    this.context.logLevels.set(peer, level);
    for (const { session } of this.instances()) session?.levelChosen(peer, level);
  }

  forgetPeer(peer: Peer): void {
    for (const { subscriptions } of this.supervisors.values()) subscriptions.endWhere((entry) => entry.peer === peer);
    for (const { session } of this.instances()) session?.forgetPeer(peer);
  }

  /** The caller has left. */
  release(callerKey: string): void {
    for (const { subscriptions } of this.supervisors.values()) {
      subscriptions.endWhere(({ caller }) => caller.key === callerKey);
    }
    for (const instance of this.instances()) instance.release(callerKey);
  }

  /** Connects to a service that need not be registered, and leaves no trace of it. */
  async probe(service: Service, caller: Caller): Promise<Catalog> {
    const { context } = this;
    const placement = await place(service, caller, context);
    this.assertOpen();
    const ignore = (): void => {};
    const instance = new Instance(placement, caller, {
      service,
      context,
      log: new ServiceLog(context.redactor),
      remembered: () => ({}),
      listed: (_instance, catalog) => catalog,
      started: ignore,
      answered: ignore,
      retired: ignore,
    });
    this.probes.add(instance);
    try {
      return await instance.list();
    } finally {
      instance.retire();
      await instance.ended;
      this.probes.delete(instance);
      if (!this.supervisors.has(service.id)) await this.forgetDraft(service, placement);
    }
  }

  async resolveRemote(service: Service, caller: Caller): Promise<RemoteTarget> {
    if (service.connection.transport !== 'stdio') {
      const placement = await place(service, caller, this.context);
      const destination = await destinationOf(service, placement, caller, this.context);
      if (destination.transport !== 'stdio') return destination.target;
    }
    throw new HubError('invalid', `${service.slug} runs as a local process, so there is nothing to sign in to.`);
  }

  health(service: Service): Health {
    return this.supervisors.get(service.id)?.health() ?? healthOf(service, this.context.vault, []);
  }

  check(service: Service, caller: Caller): Promise<Check> {
    return checkService(service, caller, this.context, this.health(service));
  }

  log(serviceId: string): string {
    return this.supervisors.get(serviceId)?.fleet.log.read() ?? '';
  }

  /** Some list that the service has given, for display. */
  lastCatalog(serviceId: string): Catalog | undefined {
    const fleet = this.supervisors.get(serviceId)?.fleet;
    return [...(fleet?.active.values() ?? [])].findLast(({ catalog }) => catalog)?.catalog ?? fleet?.cache.latest();
  }

  /** Ends the service's instances and forgets its failures and lists. The next use starts it. */
  async restart(serviceId: string): Promise<void> {
    await this.supervisors.get(serviceId)?.restart();
  }

  /** Ends the processes that a hub left behind when it was killed. */
  reapOrphans(): Promise<void> {
    return this.context.children.reapOrphans();
  }

  async close(): Promise<void> {
    this.closed = true;
    for (const stop of this.stopListening) stop();
    await Promise.all([
      ...[...this.supervisors.values()].map((supervisor) => supervisor.close('was stopped with the hub')),
      ...[...this.probes].map((probe) => probe.stop(new HubError('interrupted', 'The hub has stopped.'))),
      ...this.removals,
    ]);
  }

  /** A start that hangs gives up its place, so that the services behind it are not kept waiting. */
  private readonly queue: StartQueue = (start) =>
    new Promise((resolve, reject) => {
      void this.slots(() => atMost(this.context.timings.startSlotMs, start().then(resolve, reject)));
    });

  private add(service: Service): void {
    const supervisor = new Supervisor(service, this.context, this.queue);
    supervisor.fleet.catalogChanged.on(() => this.catalogChanged.emit(service.id));
    supervisor.fleet.healthChanged.on(() => this.healthChanged.emit(service.id));
    this.supervisors.set(service.id, supervisor);
  }

  private remove(supervisor: Supervisor): void {
    this.supervisors.delete(supervisor.service.id);
    const removal = supervisor.close('was removed').then(() => void this.removals.delete(removal));
    this.removals.add(removal);
    supervisor.fleet.forgetCatalogs();
  }

  /** A draft's id is never used again, so the token and the working folder that it was given would stay for good. */
  private async forgetDraft({ id }: Service, { project, folder }: Placement): Promise<void> {
    await Promise.allSettled([
      this.context.remotes.forgetLogin(id),
      project === undefined ? rm(folder, { recursive: true, force: true }) : undefined,
    ]);
  }

  private supervisorOf({ id, slug }: Service): Supervisor {
    const supervisor = this.supervisors.get(id);
    if (!supervisor) throw new HubError('not-found', `The service ${slug} has been removed.`);
    return supervisor;
  }

  private assertOpen(): void {
    if (this.closed) throw new HubError('unavailable', 'The hub is stopping. Try again in a moment.');
  }

  private instances(): Instance[] {
    return [...this.supervisors.values()].flatMap(({ fleet }) => [...fleet.active.values()]);
  }
}
