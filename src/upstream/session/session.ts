import { SUBSCRIPTION_ID_META_KEY, type RequestOptions } from '@modelcontextprotocol/client';
import { HubError } from '../../model/errors';
import {
  isJsonObject,
  isLessSevere,
  RPC,
  RpcError,
  type Catalog,
  type JsonObject,
  type McpMessage,
} from '../../model/mcp';
import type { Service } from '../../model/service';
import { roundLongIntegers, stringifyRelayed } from '../../platform/long-integers';
import { atMost } from '../../platform/waiting';
import type { Placement } from '../definition/placement';
import { abortReason, StaleConnection } from '../errors';
import type { Exchange, Peer } from '../types';
import { Audience } from './audience';
import { Call } from './call';
import type { Dialect } from './dialects';
import { Feeds, type Watcher } from './feeds';
import { Line, NO_TIMEOUT, type LineSetup } from './line';
import type { ListName } from './listing';
import { LIST_NAMES, LiveCatalog } from './live-catalog';
import { paramHeaders } from './param-headers';
import { OfferedRoots } from './roots';
import { bareResult, runRounds, withEnvelope, withoutMeta, withoutRound } from './rounds';
import { serviceError } from './service-client';

const RELAYED_REQUEST = /^(sampling\/createMessage$|elicitation\/create$|tasks\/)/;
const NO_LISTS = { tools: [], flaggedTools: [], prompts: [], resources: [], resourceTemplates: [] };

export interface SessionOwner {
  service(): Service;
  listsChanged(catalog: Catalog): void;
  /** The connection is of no more use. */
  broke(error: HubError): void;
}

/** A conversation with one service, whose era and transport it keeps to itself. */
export class Session {
  readonly line: Line;
  private readonly audience: Audience;
  private readonly feeds: Feeds;
  private readonly roots: OfferedRoots;
  private lists: LiveCatalog | undefined;
  private logLevel: string | undefined;
  private probing: Promise<void> | undefined;
  /** What calls must wait for: a probe, or a change of roots or log level. */
  hold: Promise<void> | undefined;
  broken = false;

  constructor(
    private readonly setup: LineSetup,
    dialect: Dialect,
    private readonly owner: SessionOwner,
  ) {
    const { placement, context, slug } = setup;
    this.audience = new Audience(() => owner.service(), placement.shared, context.logLevels);
    this.roots = new OfferedRoots(placement.roots, () => this.ping());
    this.line = new Line(setup, dialect, {
      request: (request, signal) => this.answer(request, signal),
      notification: (notification) => this.deliver(notification),
      unreadable: (reason) => {
        setup.log.note(`It ${reason}.`);
        const error = new HubError('limited', `${slug} ${reason}, so the call's outcome is unknown. Ask for less.`);
        for (const call of this.audience.calls) call.abort(error);
      },
      disturbed: () => {
        if (this.feeds.watching) this.probe();
      },
      closed: () => this.markBroken(new HubError('upstream', `${slug} stopped: ${this.line.describe('it hung up')}`)),
    });
    this.feeds = new Feeds(this.line.client, {
      resumed: () => LIST_NAMES.forEach((name) => void this.lists?.refresh(name)),
      lost: (error) => this.breakOff('no longer reports changes', error),
    });
  }

  /** Connects and lists. `known` stands in for the lists that are slow to come. */
  async open(known: Catalog | undefined): Promise<Catalog> {
    const { client } = this.line;
    const { log, context, startTimeoutMs: timeout } = this.setup;
    await this.line.open();
    const capabilities: JsonObject = roundLongIntegers(client.getServerCapabilities() ?? {});
    const instructions = client.getInstructions();
    const following = this.feeds.followLists(capabilities).catch((error: unknown) => {
      log.note(`It will not report changes to its lists: ${this.line.describe(error)}`);
    });
    await atMost(context.timings.listGraceMs, following);

    const { prompts, resources, resourceTemplates } = known ?? NO_LISTS;
    const first = {
      capabilities,
      ...(instructions && { instructions }),
      ...NO_LISTS,
      ...(capabilities.prompts !== undefined && { prompts }),
      ...(capabilities.resources !== undefined && { resources, resourceTemplates }),
    };
    const ask = (request: McpMessage): Promise<JsonObject> =>
      client.relay(request, { timeout }).catch((error: unknown) => Promise.reject(serviceError(error) ?? error));
    this.lists = new LiveCatalog(first, ask, {
      changed: (catalog) => this.owner.listsChanged(catalog),
      failed: (name, error) => this.listFailed(name, error),
    });
    await this.lists.load(context.timings.listGraceMs);
    await this.roots.digested();
    if (this.broken) throw new Error('it hung up');
    return this.lists.current;
  }

  /** Brings a legacy service up to date with what a caller needs. Afterwards `hold` may be set. */
  prepare(placement: Placement, logLevel: string | undefined): void {
    const { client } = this.line;
    if (this.roots.replace(placement.roots) && !client.modern) {
      this.holdFor(Promise.all([this.roots.fetched(), client.sendRootsListChanged()]));
    }
    if (logLevel !== undefined) this.setLogLevel(logLevel);
  }

  async forward(request: McpMessage, exchange: Exchange, placement: Placement): Promise<JsonObject> {
    const { client } = this.line;
    const { slug, context } = this.setup;
    const { timeoutMs } = this.owner.service().limits;
    const call = new Call(exchange, slug, timeoutMs ?? context.timings.timeoutMs);
    const options: RequestOptions = { signal: call.signal, timeout: NO_TIMEOUT, allowInputRequired: true };
    // Progress that the agent did not ask for is of use only against a time-out that the user has chosen.
    if (exchange.onProgress || timeoutMs !== undefined) options.onprogress = call.progress;
    this.audience.enter(call);
    try {
      if (!client.modern) return bareResult(await client.relay(withoutRound(request), options));
      if (this.line.pid === undefined) options.headers = this.headersFor(request);
      const first = withEnvelope(request, placement, exchange.logLevel ?? context.logLevels.get(exchange.peer));
      return bareResult(await runRounds(first, (next) => client.relay(next, options), call, placement));
    } catch (error) {
      throw this.failureOf(call, error);
    } finally {
      this.audience.leave(call);
      call.end();
    }
  }

  watch(watcher: Watcher): Promise<void> {
    return this.feeds.watch(watcher).catch((error: unknown) => Promise.reject(this.explain(error)));
  }

  unwatch(watcher: Watcher): void {
    this.feeds.unwatch(watcher);
  }

  /** A peer has chosen a level, which applies at once if the instance is its own. */
  levelChosen(peer: Peer, level: string): void {
    if (this.audience.lastPeer === peer) this.setLogLevel(level);
  }

  forgetPeer(peer: Peer): void {
    this.audience.forget(peer);
  }

  /** A shared service is only ever made to say more. Each peer's own level is applied on the way to it. */
  private setLogLevel(level: string): void {
    const { client } = this.line;
    if (level === this.logLevel || client.modern || !client.getServerCapabilities()?.logging) return;
    if (this.setup.placement.shared && this.logLevel !== undefined && !isLessSevere(level, this.logLevel)) return;
    this.logLevel = level;
    const timeout = this.setup.context.timings.probeMs;
    this.holdFor(client.relay({ method: 'logging/setLevel', params: { level } }, { timeout }));
  }

  private holdFor(work: Promise<unknown>): void {
    const hold = Promise.allSettled([this.hold, work]).then(() => {
      if (this.hold === hold) this.hold = undefined;
    });
    this.hold = hold;
  }

  private headersFor({ method, params }: McpMessage): Record<string, string> | undefined {
    if (method !== 'tools/call') return undefined;
    const tool = this.lists?.current.tools.find(({ name }) => name === params?.name);
    return paramHeaders(tool?.inputSchema, params?.arguments);
  }

  private failureOf(call: Call, cause: unknown): Error {
    if (call.signal.aborted) {
      const reason = abortReason(call.signal);
      if (reason.code === 'timeout') this.probe();
      return reason;
    }
    // The agent's refusal to answer says nothing about the connection.
    if (cause instanceof Error && cause === call.refusal) return cause;
    const error = this.explain(cause);
    const pending = error instanceof RpcError && isJsonObject(error.data) ? error.data.elicitations : undefined;
    if (Array.isArray(pending)) for (const item of pending) this.audience.expectCompletion(item, call.exchange.peer);
    return error;
  }

  private explain(cause: unknown): Error {
    const { error, fatal } = this.line.explain(cause);
    if (fatal && error instanceof HubError) this.markBroken(error);
    return error;
  }

  /** Tells a slow call from a hung service. Any answer will do, even an error. */
  private probe(): void {
    if (this.probing) return;
    this.probing = this.ping().then(
      () => void (this.probing = undefined),
      (error: unknown) => {
        if (serviceError(error)) this.probing = undefined;
        else this.breakOff('has stopped answering', error);
      },
    );
    this.holdFor(this.probing);
  }

  private ping(): Promise<JsonObject> {
    const { client } = this.line;
    const request = { method: client.modern ? 'server/discover' : 'ping' };
    return client.relay(request, { timeout: this.setup.context.timings.probeMs });
  }

  private listFailed(name: ListName, error: unknown): void {
    if (name === 'tools') this.breakOff('could not list its tools', error);
    else if (this.line.client.transport) {
      this.setup.log.note(`Its ${name} could not be listed: ${this.line.describe(error)}`);
    }
  }

  private breakOff(what: string, cause: unknown): void {
    const { error } = this.line.explain(cause);
    const known = error instanceof StaleConnection || (error instanceof HubError && error.code === 'needs-sign-in');
    this.markBroken(
      known ? error : new HubError('upstream', `${this.setup.slug} ${what}: ${this.line.describe(cause)}`),
    );
  }

  private markBroken(error: HubError): void {
    this.broken = true;
    this.owner.broke(error);
  }

  private async answer(request: McpMessage, signal: AbortSignal): Promise<JsonObject> {
    if (request.method === 'roots/list') return this.roots.answer();
    if (!RELAYED_REQUEST.test(request.method)) throw new RpcError(RPC.methodNotFound, 'Method not found');
    return this.audience.ask(request, signal);
  }

  private deliver({ method, params: framed }: McpMessage): void {
    const params = framed && withoutMeta(framed, SUBSCRIPTION_ID_META_KEY);
    const list = LIST_NAMES.find((name) => method === `notifications/${name}/list_changed`);
    if (list) {
      void this.lists?.refresh(list);
    } else if (method === 'notifications/resources/updated') {
      for (const peer of this.feeds.peersOf(String(params?.uri))) peer.notify(this.owner.service(), { method, params });
    } else if (!this.audience.notify({ method, params }) && method === 'notifications/message') {
      this.setup.log.write(`${String(params?.level)}: ${stringifyRelayed(params?.data ?? null)}\n`);
    }
  }
}
