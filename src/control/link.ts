import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { Worker } from 'node:worker_threads';
import type { ControlClient, EventName, EventOf, InputOf, MethodName, OutputOf } from '../model/control/contract';
import type { HostKind } from '../model/control/hub';
import { HubError, messageOf } from '../model/errors';
import { VERSION } from '../model/product';
import { Emitter } from '../platform/emitter';
import { attach, type Attachment } from './attach';
import { SocketClient } from './client';
import type { Hello, HubIdentity, Notice } from './handshake';
import { describeHost } from './host-names';
import { causeOfDeath } from './hub-log';
import { makeOrders, type Report } from './launch/orders';
import { hubCommand, startHubProcess } from './launch/process';
import { HubThread } from './launch/thread';
import { Restarts } from './restarts';

/** Longer than a hung hub takes to be ended and replaced. */
const COMMAND_PATIENCE_MS = 25_000;
const LEAVE_LIMIT_MS = 10_000;
const RETRY_MS = 250;
const CLOSED = 'The connection to the hub was closed.';

export type LinkState =
  /** `reason` says why the last hub was lost, or what the wait is for. */
  | { state: 'connecting'; reason?: string }
  | {
      state: 'attached';
      /** Whether the hub runs in this process, and so stops when the link closes. */
      hosting: boolean;
      /** Why the hub before this one was lost, if it crashed or hung. */
      recoveredFrom?: string;
      /** What this link waits for before it takes over. */
      waiting?: string;
    }
  /** Calls are refused with `message`. A window keeps trying; a command, and `serve` until it has hosted, do not. */
  | { state: 'failed'; message: string; retrying: boolean };

export interface LinkOptions {
  home: string;
  distFolder: string;
  host: HostKind;
  port?: number;
  /** How long a hub that this link starts may stall before it is ended. */
  hangMs?: number;
  /** A thread that was started ahead, for the first hub. */
  warmThread?: Worker;
}

/** The hub as a window or command holds it: attaches or hosts, and does so again whenever the hub goes away. */
export class HubLink implements ControlClient {
  state: LinkState = { state: 'connecting' };
  readonly stateChanged = new Emitter<LinkState>();

  private readonly client = new SocketClient();
  private readonly closing = new AbortController();
  private readonly hello: Hello;
  private readonly restarts = new Restarts();
  private running: Promise<void> | undefined;
  private socket: Socket | undefined;
  private thread: HubThread | undefined;
  /** The last hub that this link started. */
  private ownHub: { id: string; inThread: boolean } | undefined;
  private hasServed = false;

  constructor(private readonly options: LinkOptions) {
    this.hello = { candidate: { host: options.host, version: VERSION } };
  }

  private get host(): HostKind {
    return this.hello.candidate.host;
  }

  /** Resolves once attached or, for `serve`, once it hosts and listens. Rejects on the first failure. */
  start(): Promise<void> {
    return new Promise((resolve, reject) => {
      const stop = this.stateChanged.on((state) => {
        if (state.state === 'failed') reject(new HubError('unavailable', state.message));
        else if (state.state === 'attached' && (state.hosting || this.host !== 'serve')) resolve();
        else return;
        stop();
      });
      this.running = this.run().finally(() => reject(new HubError('cancelled', CLOSED)));
    });
  }

  call<Name extends MethodName>(name: Name, input: InputOf<Name>, signal?: AbortSignal): Promise<OutputOf<Name>> {
    if (this.state.state === 'failed') return Promise.reject(new HubError('unavailable', this.state.message));
    return this.client.call(name, input, signal);
  }

  on<Name extends EventName>(name: Name, listener: (event: EventOf<Name>) => void): () => void {
    return this.client.on(name, listener);
  }

  /** Cuts the back-off short, for when the user has put right what failed. */
  retry(): void {
    this.restarts.reset();
    if (this.state.state === 'failed') this.setState({ state: 'connecting' });
  }

  /** Follows a window's `runInBackground`. The hub moves once it is not busy. */
  setHost(host: 'window' | 'background'): void {
    if (host === this.host) return;
    this.hello.candidate.host = host;
    this.client.send({ host });
  }

  /** Stops the hub if it runs in this process, or ran for this command alone, and waits for that. */
  async close(): Promise<void> {
    this.closing.abort();
    this.state = { state: 'failed', message: CLOSED, retrying: false };
    this.client.rejectAll(new HubError('cancelled', CLOSED));
    this.client.send({ leave: true });
    const limit = setTimeout(() => this.socket?.destroy(), this.host === 'command' ? LEAVE_LIMIT_MS : 0);
    await Promise.all([this.thread?.stop(), this.running]);
    clearTimeout(limit);
  }

  private async run(): Promise<void> {
    let lost: { id: string; reason: string | undefined } | undefined;
    while (!this.closing.signal.aborted) {
      try {
        const attachment = await this.attach();
        const { hub } = attachment;
        const since = performance.now();
        const farewell = await this.converse(attachment, lost?.id === hub.id ? undefined : lost?.reason);
        if (this.closing.signal.aborted) return;

        this.setState({ state: 'connecting' });
        const life = { own: hub.id === this.ownHub?.id, livedMs: performance.now() - since };
        this.restarts.hubGone(this.host, farewell, life);
        lost = farewell ? undefined : { id: hub.id, reason: await this.inquest(hub) };
        if (lost?.reason) this.setState({ state: 'connecting', reason: lost.reason });
      } catch (error) {
        this.fail(messageOf(error), this.host === 'serve' ? this.hasServed : this.host !== 'command');
        this.restarts.startFailed();
        // Only an empty seat is waited for in `attach`, and this may have been a refusal.
        await sleep(RETRY_MS, undefined, { signal: this.closing.signal }).catch(() => {});
      }
    }
  }

  private async attach(): Promise<Attachment> {
    let patience: NodeJS.Timeout | undefined;
    const onSlow = (reason: string): void => {
      this.setState({ state: 'connecting', reason });
      if (this.host === 'command') patience ??= setTimeout(() => this.fail(reason, false), COMMAND_PATIENCE_MS);
    };
    const { hello, restarts } = this;
    const { home } = this.options;
    const startHub = (): Promise<Report> => this.startHub();
    try {
      return await attach({ home, hello, restarts, startHub, onSlow, signal: this.closing.signal });
    } finally {
      clearTimeout(patience);
    }
  }

  private startHub(): Promise<Report> {
    const { distFolder } = this.options;
    const orders = makeOrders({ ...this.options, host: this.host });
    // A command's hub is a process too, so that it can go on for other commands when this one ends.
    const inThread = this.host === 'window' || this.host === 'serve';
    this.ownHub = { id: orders.id, inThread };
    if (!inThread) return startHubProcess(hubCommand(distFolder), orders, this.closing.signal);
    this.thread = new HubThread(distFolder, orders, this.thread ? undefined : this.options.warmThread);
    return this.thread.report;
  }

  /** Lasts as long as the connection does. */
  private async converse(
    { socket, hub, willYield }: Attachment,
    recoveredFrom: string | undefined,
  ): Promise<Notice | undefined> {
    const hosting = hub.id === this.ownHub?.id && this.ownHub.inThread;
    if (this.host === 'serve' && !hosting && !this.hasServed && (!willYield || hub.host === 'serve')) {
      const advice = hub.host === 'serve' ? 'Use that one, or stop it first.' : 'Update Patchbay here.';
      this.fail(`A hub is already running in ${describeHost(hub)}. ${advice}`, false);
    }
    if (this.closing.signal.aborted) return void socket.destroy();

    this.socket = socket;
    this.hasServed ||= hosting;
    const waiting = willYield
      ? `Waiting for the hub in ${describeHost(hub)} to be idle: no call running, and no server in use by an agent.`
      : undefined;
    return this.client.use(socket, () => this.setState({ state: 'attached', hosting, recoveredFrom, waiting }));
  }

  private async inquest(hub: HubIdentity): Promise<string | undefined> {
    // A thread that ran out of memory cannot say so itself; its end is logged from here.
    if (hub.id === this.ownHub?.id) await Promise.race([this.thread?.exited, sleep(RETRY_MS)]);
    return causeOfDeath(this.options.home, hub);
  }

  private fail(message: string, retrying: boolean): void {
    this.setState({ state: 'failed', message, retrying });
    this.client.rejectAll(new HubError('unavailable', message));
    if (!retrying) this.closing.abort();
  }

  private setState(state: LinkState): void {
    if (this.closing.signal.aborted || isDeepStrictEqual(state, this.state)) return;
    this.state = state;
    this.stateChanged.emit(state);
  }
}
