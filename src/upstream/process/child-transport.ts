import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/client';
import spawn from 'cross-spawn';
import { HubError, messageOf } from '../../model/errors';
import { LIMITS } from '../../model/limits';
import { lineSplitter } from '../../platform/lines';
import { stringifyRelayed } from '../../platform/long-integers';
import { atMost } from '../../platform/waiting';
import type { Launch } from '../definition/launch';
import { StaleConnection } from '../errors';
import type { ServiceLog } from '../service-log';
import type { TrafficTap } from '../session/traffic-tap';
import { messagesIn } from './frames';
import { Outbox } from './outbox';
import type { ChildRecords } from './records';
import { throttle } from './throttle';
import { endTree } from './tree';

// Allowances per tenth of a second.
const UNASKED_LINES = 500;
const STDERR_CHARACTERS = 512 * 1024;

/** An unasked line counts once more for each so many characters. */
const CHARACTERS_PER_LINE = 4096;
const LAST_WORDS_MS = 200;
const LAST_WORDS_LENGTH = 1500;

export interface ChildHooks {
  slug: string;
  tap: TrafficTap;
  log: ServiceLog;
  children: ChildRecords;
  /** A message was beyond the limits, so nobody knows which call it answered. */
  unreadable(reason: string): void;
}

/** MCP over a child's stdio. Unlike the SDK's, it ends the whole tree and puts up with noise and large messages. */
export class ChildTransport implements Transport {
  onmessage?: Transport['onmessage'];
  onclose?: () => void;
  pid: number | undefined;
  /** The SDK takes a transport with `pid` and `stderr` for stdio. */
  readonly stderr = null;
  /** How the process ended, if it did so unasked. */
  ending: string | undefined;

  private readonly output: ServiceLog;
  private child: ChildProcess | undefined;
  private outbox: Outbox | undefined;
  private hasAnswered = false;
  private closing: Promise<void> | undefined;

  constructor(
    private readonly launch: Launch,
    private readonly hooks: ChildHooks,
  ) {
    this.output = hooks.log.fork();
  }

  /** The last that the process wrote, other than messages. */
  get lastWords(): string {
    return this.output.read(LAST_WORDS_LENGTH).trim();
  }

  async start(): Promise<void> {
    if (this.closing) throw new StaleConnection(`${this.hooks.slug} was stopped.`);
    const { file, args, env, cwd } = this.launch;
    // cross-spawn quotes arguments for the .cmd shims that npx and its like are on Windows.
    const child = spawn(file, args, { env, cwd, detached: process.platform !== 'win32', windowsHide: true });
    this.child = child;
    this.pid = child.pid;
    if (child.pid !== undefined) this.record(child.pid);
    if (child.stdin) this.outbox = new Outbox(child.stdin, () => this.undelivered(child));
    child.stdin?.on('error', () => void this.ended(child, undefined));
    if (child.stdout) this.readMessages(child.stdout);
    if (child.stderr) this.readStderr(child.stderr);
    child.on('error', (error) => this.hooks.log.note(error.message));
    child.once(
      'exit',
      (code, signal) => void this.ended(child, signal ? `was ended by ${signal}` : `exited with code ${code}`),
    );
    await once(child, 'spawn');
  }

  send(message: JSONRPCMessage): Promise<void> {
    const { slug, tap } = this.hooks;
    if (!this.outbox) return Promise.reject(new StaleConnection(`${slug} is not running.`));
    if (this.outbox.backlog > LIMITS.messageBytes) {
      return Promise.reject(new HubError('limited', `${slug} is not reading what it is sent. Wait, or restart it.`));
    }
    const text = stringifyRelayed(message);
    tap.record('sent', message, text);
    return this.outbox.write(text);
  }

  close(): Promise<void> {
    return (this.closing ??= this.stop());
  }

  /** A call fails at once, before the close makes its outcome unknown. The handshake waits to learn how it ended. */
  private async undelivered(child: ChildProcess): Promise<Error> {
    if (!this.hasAnswered) await atMost(LAST_WORDS_MS, once(child, 'close'));
    return new StaleConnection(`${this.hooks.slug} no longer reads its input.`);
  }

  private async stop(): Promise<void> {
    const { child, pid } = this;
    this.hooks.tap.close();
    // Deferred, so that `closing` is set before the SDK, told of the close, asks for it again.
    queueMicrotask(() => this.onclose?.());
    if (!child || pid === undefined) return;
    const running = (): boolean => child.exitCode === null && child.signalCode === null;
    // Windows reuses a pid at once, and has no group that would hold on to it.
    if (running() || process.platform !== 'win32') {
      await endTree(pid, async () => {
        child.stdin?.end();
        if (running()) await once(child, 'exit');
      });
    }
    for (const stream of child.stdio) stream?.destroy();
    await this.hooks.children.remove(pid);
  }

  private async ended(child: ChildProcess, how: string | undefined): Promise<void> {
    if (this.closing) return;
    this.ending = how ?? this.ending;
    // Its last reply and its reason may still be in the pipes, which a grandchild can also hold open.
    await atMost(LAST_WORDS_MS, once(child, 'close'));
    await this.close();
  }

  private record(pid: number): void {
    try {
      this.hooks.children.add(pid);
    } catch (error) {
      this.hooks.log.note(messageOf(error));
    }
  }

  private readMessages(stdout: Readable): void {
    const spend = throttle(stdout, UNASKED_LINES);
    const receive = (line: string): void => {
      if (this.closing) return;
      const messages = this.parse(line);
      if (messages.length === 0) this.keep(`${line}\n`);
      let answered = false;
      for (const message of messages) {
        answered = this.hooks.tap.record('received', message, messages.length === 1 ? line : undefined);
        this.onmessage?.(message);
      }
      if (answered) this.hasAnswered = true;
      else spend(Math.max(1, messages.length) + line.length / CHARACTERS_PER_LINE);
    };
    const tooLarge = `sent a message of more than ${LIMITS.messageBytes / 2 ** 20} MiB`;
    stdout.on(
      'data',
      lineSplitter(receive, () => this.hooks.unreadable(tooLarge)),
    );
  }

  private parse(line: string): JSONRPCMessage[] {
    try {
      return messagesIn(line);
    } catch {
      this.hooks.unreadable(`sent a message that nests deeper than ${LIMITS.nesting} levels`);
      return [];
    }
  }

  private readStderr(stderr: Readable): void {
    const spend = throttle(stderr, STDERR_CHARACTERS);
    stderr.setEncoding('utf8').on('data', (text: string) => {
      this.keep(text);
      spend(text.length);
    });
  }

  private keep(text: string): void {
    this.output.write(text);
    this.hooks.log.write(text);
  }
}
