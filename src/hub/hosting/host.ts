import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { writeLine, type Candidate, type Hello, type HubIdentity, type Notice } from '../../control/handshake';
import { describeHost } from '../../control/host-names';
import { ServedConnection } from '../../control/server';
import { supersedes } from '../../control/succession';
import type { BridgeHello, HostKind } from '../../model/control/hub';
import { messageOf } from '../../model/errors';
import type { HostedHub } from './hosted-hub';

const REVIEW_MS = 100;
/** What the hub gives running tool calls, given to control calls too. */
const DRAIN_MS = 3000;
const FLUSH_MS = 250;

/** How long a hub in a process of its own goes on without a user. Tools often restart their bridge at once. */
const LINGER_MS: Partial<Record<HostKind, number>> = { command: 0, bridge: 3000, background: 60 * 60_000 };
/** For the one that started it to arrive, on a loaded machine. */
const FIRST_USER_MS = 10_000;

interface Guest {
  candidate: Candidate;
  /** Whether it will take over when the hub is not busy. */
  claims: boolean;
  control?: ServedConnection;
  /** Whether it has been told that the hub is leaving. */
  told?: boolean;
}

export interface HostOptions {
  hub: HostedHub;
  identity: HubIdentity;
  onStopping: (reason: string) => void;
  onFault: (error: unknown) => void;
  /** Called once, when the hub has stopped and its guests have been told. Gives up the seat. */
  onStopped: () => void;
}

/** Serves windows, commands and bridges from one hub, and decides when that hub should stop. */
export class Host {
  private readonly guests = new Map<Socket, Guest>();
  private readonly reviewing = setInterval(() => this.review(), REVIEW_MS);
  private unusedLimit = performance.now() + FIRST_USER_MS;
  /** Set once the hub is stopping: who should start the next one. */
  private successorFor: ((guest: Guest) => 'you' | 'another' | undefined) | undefined;

  constructor(private readonly options: HostOptions) {}

  admit(socket: Socket, { candidate, bridge }: Hello): void {
    const guest: Guest = { candidate, claims: supersedes(candidate, this.options.identity) };
    if (socket.destroyed) return;
    this.guests.set(socket, guest);
    socket.on('close', () => this.dismiss(socket));
    this.review();
    // A guest that comes too late waits here, and so learns of the release at once.
    if (this.successorFor) return void socket.resume();

    // A command's hub that is too busy to give way could stay so for hours, and this guest's agents need the port.
    const { hub, identity, onFault } = this.options;
    if (identity.host === 'command' && guest.claims && candidate.host !== 'serve') {
      hub.listen().catch(onFault);
    }
    notify(socket, { notice: 'welcome', hub: identity, willYield: guest.claims });
    if (bridge) this.serveBridge(socket, bridge);
    else this.serveControl(socket, guest);
    socket.resume();
  }

  stop(reason: string, successorFor: Host['successorFor'] = () => undefined): void {
    if (this.successorFor) return;
    this.successorFor = successorFor;
    clearInterval(this.reviewing);
    this.options.onStopping(reason);
    void this.drain().finally(this.options.onStopped);
  }

  private serveBridge(socket: Socket, hello: BridgeHello): void {
    try {
      this.options.hub.serveBridge(socket, hello);
    } catch (error) {
      notify(socket, { notice: 'refused', message: messageOf(error) });
      socket.end();
    }
  }

  private serveControl(socket: Socket, guest: Guest): void {
    const { hub, identity, onFault } = this.options;
    const control = new ServedConnection(socket, hub.answer, onFault);
    guest.control = control;
    control.hostChanged.on((host) => {
      guest.candidate = { ...guest.candidate, host };
      // Having turned `runInBackground` off, the user wants no such process, whatever its rank.
      const rival = identity.host === 'background' && host === 'window' ? 'bridge' : identity.host;
      guest.claims = supersedes(guest.candidate, { ...identity, host: rival });
    });
    control.left.on(() => {
      this.dismiss(socket);
      // The last command waits for the release, so that nothing is still running when it exits.
      if (!this.successorFor || identity.host !== 'command') socket.end();
    });
    hub.connect(control);
  }

  private dismiss(socket: Socket): void {
    if (!this.guests.delete(socket)) return;
    this.unusedLimit = performance.now() + (LINGER_MS[this.options.identity.host] ?? 0);
    this.review();
  }

  private review(): void {
    if (this.successorFor) return;
    const { hub, identity } = this.options;
    const guests = [...this.guests.values()];
    const lingerMs = LINGER_MS[identity.host];
    if (guests.length === 0 && lingerMs !== undefined) {
      // A command's hub is never kept for HTTP agents, as the last command waits for it to end.
      if (identity.host !== 'command' && (hub.agentsConnected || hub.busy)) {
        this.unusedLimit = performance.now() + lingerMs;
      } else if (performance.now() >= this.unusedLimit) {
        this.stop('its last user left', () => 'you');
      }
    }

    const claimants = guests.filter(({ claims }) => claims);
    if (claimants.length === 0 || hub.busy || !this.controlIsIdle()) return;
    const best = claimants.reduce((a, b) => (supersedes(b.candidate, a.candidate) ? b : a));
    this.stop(`giving way to ${describeHost(best.candidate)}`, (guest) => (guest === best ? 'you' : 'another'));
  }

  private controlIsIdle(): boolean {
    return [...this.guests.values()].every(({ control }) => control?.idle ?? true);
  }

  private async drain(): Promise<void> {
    for (const [socket, guest] of this.guests) {
      // A bridge is told first, so that it keeps new requests for the next hub.
      if (guest.control) guest.control.stopAccepting();
      else this.sayFarewell(socket, guest);
    }
    const deadline = performance.now() + DRAIN_MS;
    await this.options.hub.close().catch(this.options.onFault);
    while (!this.controlIsIdle() && performance.now() < deadline) await sleep(10);

    const flushed = [...this.guests].map(([socket, guest]) => {
      guest.control?.interrupt();
      this.sayFarewell(socket, guest);
      return new Promise((resolve) => socket.end(() => resolve(undefined)));
    });
    await Promise.race([Promise.all(flushed), sleep(FLUSH_MS)]);
  }

  private sayFarewell(socket: Socket, guest: Guest): void {
    if (!guest.told) notify(socket, { notice: 'leaving', successor: this.successorFor?.(guest) });
    guest.told = true;
  }
}

function notify(socket: Socket, notice: Notice): void {
  if (socket.writable) writeLine(socket, notice);
}
