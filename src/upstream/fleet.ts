import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { HubError, messageOf } from '../model/errors';
import type { Catalog } from '../model/mcp';
import type { Service } from '../model/service';
import { Emitter } from '../platform/emitter';
import { getOrCreate } from '../platform/memo';
import { unlessAborted } from '../platform/waiting';
import { CatalogCache } from './catalog-cache';
import type { PoolContext } from './context';
import { instanceKey, type Placement } from './definition/placement';
import { readsFiles } from './definition/resolve';
import { NotDelivered, StaleConnection } from './errors';
import { callBackOff, Failures } from './failures';
import { Instance, type InstanceOwner } from './instance';
import { ServiceLog } from './service-log';
import type { Dialect } from './session/dialects';
import { inSeconds } from './timings';
import type { Caller } from './types';

/** A call waits out a back-off up to this long, and fails at once during a longer one. */
const PATIENCE_MS = 4000;

/** One service's instances, with what they have listed and how they have failed. */
export class Fleet implements InstanceOwner {
  readonly catalogChanged = new Emitter();
  readonly healthChanged = new Emitter();
  readonly instanceRetired = new Emitter<Instance>();
  readonly log: ServiceLog;
  readonly cache: CatalogCache;
  readonly failures = new Failures();
  /** Those that take requests, by key. */
  readonly active = new Map<string, Instance>();
  /** Also those that are finishing their calls, or stopping. */
  readonly all = new Set<Instance>();
  /** Callers' own modern instances. Told the capabilities with each request, one serves whatever its caller declares. */
  private readonly modern = new Map<string, Instance>();

  constructor(
    public service: Service,
    readonly context: PoolContext,
  ) {
    this.log = new ServiceLog(context.redactor);
    this.cache = new CatalogCache(context.home, service.id);
  }

  find(placement: Placement, caller: Caller): Instance | undefined {
    if (this.active.size === 0) return undefined;
    return this.active.get(instanceKey(placement, caller)) ?? this.modern.get(placement.launchKey + caller.key);
  }

  /** The caller's instance, started now if there is none. */
  obtain(placement: Placement, caller: Caller): Instance {
    const existing = this.find(placement, caller);
    if (existing) return existing;
    for (const other of this.active.values()) {
      if (other.placement.launchKey === placement.launchKey) continue;
      // A file has changed for good, whereas two windows of one caller may have different variables side by side.
      if (readsFiles(this.service.connection)) other.release(caller.key);
      else other.users.delete(caller.key);
    }
    const leaving = [...this.all].filter(
      (other) => other.isStopping && (placement.shared || other.caller.key === caller.key),
    );
    const instance = new Instance(placement, caller, this, Promise.all(leaving.map(({ ended }) => ended)));
    this.active.set(instanceKey(placement, caller), instance);
    this.all.add(instance);
    void instance.ended.then(() => this.all.delete(instance));
    this.healthChanged.emit();
    return instance;
  }

  /** Waits until a call may start the placement's instance again. */
  async backOff({ launchKey }: Placement, signal: AbortSignal): Promise<void> {
    const barrier = this.failures.barrier(launchKey, callBackOff);
    if (!barrier) return;
    const { error, waitMs } = barrier;
    if (waitMs <= PATIENCE_MS) return unlessAborted(signal, sleep(waitMs));
    throw new NotDelivered(error.code, `${error.message}\nThe next try is in ${inSeconds(waitMs)}, or on a restart.`);
  }

  async stopAll(reason: HubError): Promise<void> {
    await Promise.all([...this.all].map((instance) => instance.stop(reason)));
  }

  forgetCatalogs(): void {
    this.noteIfThrown(() => this.cache.clear());
  }

  remembered(placement: Placement): { dialect?: Dialect; catalog?: Catalog } {
    // The service may have failed because it has changed its dialect.
    const trusted = !this.failures.failedToStart(placement.launchKey);
    return { dialect: trusted ? this.cache.dialect(placement) : undefined, catalog: this.cache.catalog(placement) };
  }

  listed(instance: Instance, listed: Catalog): Catalog {
    const { placement, session, catalog: previous } = instance;
    if (previous && isDeepStrictEqual(previous, listed)) return previous;
    const cached = this.cache.catalog(placement);
    const catalog = this.cache.intern(placement, listed);
    // What a caller's own instance lists after it has been used may come of that use, and is not for others to see.
    const common = placement.shared || !instance.used;
    if (common && session && !instance.outdated && !instance.isStopping) {
      this.noteIfThrown(() => this.cache.store(placement, catalog, session.line.dialect));
    }
    // Once the instance has taken the new catalog, so that listeners find it there.
    if (catalog !== (previous ?? cached)) queueMicrotask(() => this.catalogChanged.emit());
    return catalog;
  }

  started(instance: Instance): void {
    const { placement, caller, pid, session, state } = instance;
    if (!placement.shared && state === 'running' && session?.line.client.modern) {
      getOrCreate(this.modern, placement.launchKey + caller.key, () => instance);
    }
    this.failures.started(placement.launchKey);
    this.log.note(
      pid === undefined ? 'Connected.' : `Started as process ${pid} for ${placement.project ?? 'no project'}.`,
    );
    this.healthChanged.emit();
  }

  answered({ placement }: Instance): void {
    this.failures.answered(placement.launchKey);
  }

  retired(instance: Instance, error: HubError | undefined): void {
    const { placement, caller, catalog, pid } = instance;
    this.active.delete(instanceKey(placement, caller));
    if (this.modern.get(placement.launchKey + caller.key) === instance) {
      this.modern.delete(placement.launchKey + caller.key);
    }
    // A session that has expired is renewed without anyone being the wiser.
    const failed = error && !(error instanceof StaleConnection && pid === undefined);
    if (failed) this.failures.failed(placement.launchKey, error, catalog === undefined);
    const [summary] = error?.message.split(' Its last output:') ?? [];
    this.log.note(summary ?? (pid === undefined ? 'Disconnected.' : `Stopping process ${pid}.`));
    if (catalog && catalog !== this.cache.catalog(placement)) this.catalogChanged.emit();
    this.healthChanged.emit();
    this.instanceRetired.emit(instance);
  }

  /** The cache only saves time, so a full disk must not fail a call. */
  private noteIfThrown(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.log.note(messageOf(error));
    }
  }
}
