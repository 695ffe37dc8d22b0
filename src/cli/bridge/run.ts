import { randomUUID } from 'node:crypto';
import type { Socket } from 'node:net';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { attach, Refusal } from '../../control/attach';
import type { Hello, Notice } from '../../control/handshake';
import { makeOrders, type Report } from '../../control/launch/orders';
import { hubCommand, startHubProcess } from '../../control/launch/process';
import { copiesFolder, HUB_WORD, launcherFile } from '../../control/launcher-script';
import { Restarts } from '../../control/restarts';
import type { Variables } from '../../model/connection';
import { VERSION } from '../../model/product';
import { lineSplitter } from '../../platform/lines';
import { Ledger } from './ledger';

const MAX_HELD_LENGTH = 1024 * 1024;
/** How long answers are still waited for once the agent has closed its end. */
const LAST_ANSWERS_MS = 10_000;
/** Long enough for a client that opens in one era to fall back to the other, and hear the reason both times. */
const REFUSING_MS = 1000;
const RETRY_MS = 100;
const INVALID_REQUEST = -32600;

export interface BridgeOptions {
  home: string;
  distFolder: string;
  agent: string;
  /** An absolute path. */
  root: string;
}

/** Relays MCP between standard input and output and the hub, until the agent leaves. Rejects if the hub refuses it. */
export function runBridge(options: BridgeOptions): Promise<void> {
  return new Bridge(options).run();
}

class Bridge {
  private readonly ledger = new Ledger((line) => this.pass(line, process.stdout));
  private readonly done = new AbortController();
  private readonly hello: Hello;
  private socket: Socket | undefined;
  private inputEnded = false;
  private everAttached = false;
  /** Why no hub will ever serve this bridge. */
  private verdict: string | undefined;

  constructor(private readonly options: BridgeOptions) {
    const { agent, root } = options;
    const bridge = { agent, root, variables: agentsVariables(), session: randomUUID() };
    this.hello = { candidate: { host: 'bridge', version: VERSION }, bridge };
  }

  async run(): Promise<void> {
    this.listenToAgent();
    try {
      await this.followHubs();
    } catch (error) {
      this.verdict = error instanceof Error ? error.message : String(error);
      this.ledger.hubGone(this.verdict);
      this.ledger.refuseHeld(this.verdict, true);
      this.regulate();
      await this.pause(REFUSING_MS);
      throw error;
    } finally {
      process.stdin.destroy();
    }
  }

  private listenToAgent(): void {
    const onLine = (line: string): void => {
      this.ledger.fromAgent(line);
      if (this.verdict) this.ledger.refuseHeld(this.verdict, true);
    };
    const split = lineSplitter(onLine, () => this.ledger.refuse(null, 'The message is over 64 MiB.', INVALID_REQUEST));
    const onEnd = (): void => {
      // The last line may lack its end.
      split(Buffer.from('\n'));
      this.inputEnded = true;
      setTimeout(() => this.finish(), LAST_ANSWERS_MS).unref();
      this.regulate();
    };
    process.stdin.on('end', onEnd).on('error', onEnd);
    process.stdin.on('data', (chunk: Buffer) => {
      split(chunk);
      this.regulate();
    });
    process.stdout.on('drain', () => this.regulate()).on('error', () => this.finish());
    process.stderr.on('error', () => {});
  }

  private async followHubs(): Promise<void> {
    const { signal } = this.done;
    const { hello, options } = this;
    const startHub = (): Promise<Report> => this.startHub();
    const restarts = new Restarts();
    while (!signal.aborted) {
      try {
        const { socket, hub } = await attach({ home: options.home, hello, restarts, startHub, onSlow: warn, signal });
        this.everAttached = true;
        const since = performance.now();
        const notice = await this.relay(socket);
        if (notice?.notice === 'refused') throw new Refusal(notice.message);
        if (signal.aborted) return;
        this.ledger.hubGone();
        restarts.hubGone('bridge', notice, { own: hub.host === 'bridge', livedMs: performance.now() - since });
        this.regulate();
        if (notice) continue;
      } catch (error) {
        if (signal.aborted) return;
        if (error instanceof Refusal || !(error instanceof Error)) throw error;
        // The first failure may be a hub that was ended as it started, which the agent need not hear of.
        if (restarts.startFailed() === 1) continue;
        if (!this.everAttached) throw error;
        warn(error.message);
        this.ledger.refuseHeld(error.message, false);
        this.regulate();
      }
      // Only an empty seat is waited for in `attach`, and a living hub may hang up again.
      await this.pause(RETRY_MS);
    }
  }

  /** Lasts as long as the connection does, and gives the hub's last notice. */
  private async relay(socket: Socket): Promise<Notice | undefined> {
    if (this.done.signal.aborted) return void socket.destroy();
    let notice: Notice | undefined;
    const onLine = (line: string): void => {
      if (!line.startsWith('{"notice":')) return this.ledger.fromHub(line);
      // Written by the hub's host, between MCP messages.
      notice = JSON.parse(line) as Notice;
      this.ledger.hubLeaving();
    };
    // The hub has limited what it sends.
    const split = lineSplitter(onLine, () => {}, Infinity);
    socket.on('data', (chunk: Buffer) => {
      split(chunk);
      this.regulate();
    });
    socket.on('drain', () => this.regulate());
    this.socket = socket;
    this.ledger.hubArrived((line) => this.pass(line, socket));
    this.regulate();
    await new Promise((resolve) => socket.once('close', resolve));
    this.socket = undefined;
    return notice;
  }

  private pass(line: string, target: NodeJS.WritableStream): void {
    if (target.writable) target.write(`${line}\n`);
  }

  /** Reads from each side only while the other keeps up, and notices when the work is done. */
  private regulate(): void {
    if (this.inputEnded && this.ledger.settled) {
      // The hub is heard out, as its refusal of this agent may be on the way.
      if (this.socket) this.socket.end();
      else if (this.everAttached || this.verdict) this.finish();
    }
    if (process.stdout.writableNeedDrain) this.socket?.pause();
    else this.socket?.resume();
    if (this.socket?.writableNeedDrain || this.ledger.heldLength > MAX_HELD_LENGTH) process.stdin.pause();
    else process.stdin.resume();
  }

  private startHub(): Promise<Report> {
    const { home, distFolder } = this.options;
    // A bridge can outlive its copy and the editor that ran it, and the launcher knows what has replaced them.
    const launched = process.platform !== 'win32' && dirname(distFolder) === copiesFolder(home);
    const command = launched ? { command: launcherFile(home), args: [HUB_WORD] } : hubCommand(distFolder);
    return startHubProcess(command, makeOrders({ home, host: 'bridge' }), this.done.signal);
  }

  private finish(): void {
    this.done.abort();
    this.socket?.destroy();
  }

  private async pause(ms: number): Promise<void> {
    await sleep(ms, undefined, { signal: this.done.signal }).catch(() => {});
  }
}

/** What the agent would have given a server of its own: not what the launcher added. */
function agentsVariables(): Variables {
  const variables: Variables = {};
  for (const [name, value] of Object.entries(process.env)) {
    if (value !== undefined && name !== 'ELECTRON_RUN_AS_NODE' && !name.startsWith('PATCHBAY_')) {
      variables[name] = value;
    }
  }
  return variables;
}

function warn(message: string): void {
  console.error(`patchbay: ${message}`);
}
