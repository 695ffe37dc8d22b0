import { getEventListeners } from 'node:events';

const MAX_SPARES = 64;
const spares: AbortController[] = [];

/** An `AbortController` for one short piece of work. Making a signal is slow, so those that never fired are reused. */
export class Cancellation {
  readonly signal: AbortSignal;
  private controller: AbortController | undefined;

  constructor() {
    this.controller = spares.pop() ?? new AbortController();
    this.signal = this.controller.signal;
  }

  /** Never reaches the work that has the signal next. */
  abort(reason: unknown): void {
    this.controller?.abort(reason);
  }

  /** The work is over. Leave this out if the signal went to `AbortSignal.any`, which follows it unseen. */
  release(): void {
    const { controller, signal } = this;
    if (!controller || signal.aborted || spares.length >= MAX_SPARES) return;
    if (getEventListeners(signal, 'abort').length > 0) return;
    this.controller = undefined;
    spares.push(controller);
  }
}
