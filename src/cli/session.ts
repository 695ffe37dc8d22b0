import { once } from 'node:events';
import type { Worker } from 'node:worker_threads';
import { refreshLauncher, upgradeLauncher } from '../control/launcher';
import { HubLink, type LinkState } from '../control/link';
import type { InputOf, MethodName, OutputOf } from '../model/control/contract';
import { HubError, messageOf } from '../model/errors';
import { portOverride } from '../platform/port-override';
import { stateHome } from '../platform/state-home';
import { warning } from './terminal/format';
import { print, printJson, remark } from './terminal/output';
import { ask, hasTerminal } from './terminal/prompt';
import { code, type Line } from './terminal/text';

/** One run of the CLI: its link to the hub, and its way to answer the user. */
export class Session {
  readonly home = stateHome();
  json = false;
  private readonly stopping = new AbortController();
  /** Aborted by Ctrl+C, or when nobody reads the output any more. */
  readonly signal = this.stopping.signal;
  private readonly stopped = once(this.signal, 'abort');
  private link: HubLink | undefined;
  private followed: Promise<void> | undefined;
  private started: Promise<void> | undefined;

  constructor(private readonly warmThread?: Worker) {}

  /** Attaches to the running hub or, if there is none, starts one that lasts as long as the command. */
  async connect(host: 'command' | 'serve' = 'command', port = portOverride()): Promise<HubLink> {
    if (!this.link) {
      this.link = new HubLink({ home: this.home, distFolder: __dirname, host, port, warmThread: this.warmThread });
      this.link.stateChanged.on((state) => remark(newsOf(state).map(warning)));
      // Connected tools run a copy of Patchbay, which has to follow its updates.
      const follow = host === 'serve' ? refreshLauncher : upgradeLauncher;
      this.followed = follow(this.home, __dirname).catch((error: unknown) => remark([warning(messageOf(error))]));
      this.started = this.link.start();
    }
    await Promise.race([this.started, this.stopped]);
    this.signal.throwIfAborted();
    return this.link;
  }

  async call<Name extends MethodName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>> {
    return (await this.connect()).call(name, input, this.signal);
  }

  /** Runs `onAttached` now and each time that another hub takes over, until the user stops the command. */
  async follow(onAttached: () => Promise<void>): Promise<void> {
    const link = await this.connect();
    await new Promise<void>((resolve, reject) => {
      const attached = (): void => void onAttached().catch((error: unknown) => isMoving(error) || reject(error));
      link.stateChanged.on((state) => {
        if (state.state === 'attached') attached();
        else if (state.state === 'failed' && !state.retrying) reject(new HubError('unavailable', state.message));
      });
      attached();
      void this.stopped.then(() => resolve());
    });
  }

  /** Prints a command's result: `data` with --json, and otherwise `lines`. */
  report(data: unknown, lines: Line[] | (() => Line[])): void {
    if (this.json) printJson(data);
    else print(typeof lines === 'function' ? lines() : lines);
  }

  /** Prints one item of an endless result, which with --json takes one line. */
  reportItem(data: unknown, lines: Line[]): void {
    if (this.json) printJson(data, { oneLine: true });
    else print(lines);
  }

  /** Shows what a command is about to do. */
  preview(lines: Line[]): void {
    if (!this.json) print(lines);
    else if (hasTerminal()) remark(lines);
  }

  /** Whether to go ahead with a change. With no terminal to ask on, only --yes says so. */
  async confirm(question: string, yes: boolean | undefined): Promise<boolean> {
    if (yes) return true;
    if (!hasTerminal()) {
      remark([['Nothing was changed. To go ahead, run this again with ', code('--yes'), '.']]);
      return false;
    }
    const agreed = /^(y|yes)?$/i.test((await ask(`${question} [Y/n]`, this.signal)).trim());
    if (!agreed) remark(['Nothing was changed.']);
    return agreed;
  }

  /** Makes the command exit non-zero, though it has a result to print. */
  markFailed(): void {
    process.exitCode = 1;
  }

  stop(reason: 'interrupted' | 'output-closed'): void {
    this.stopping.abort(reason);
  }

  async close(): Promise<void> {
    await Promise.all([this.link?.close(), this.followed]);
  }
}

function isMoving(error: unknown): boolean {
  return error instanceof HubError && error.code === 'interrupted';
}

/** A failure that ends the command is reported as its error, not here. */
function newsOf(state: LinkState): string[] {
  if (state.state === 'failed') return state.retrying ? [state.message] : [];
  const news = state.state === 'connecting' ? state.reason : state.waiting;
  return news === undefined ? [] : [news];
}
