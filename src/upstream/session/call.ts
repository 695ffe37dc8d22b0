import { HubError } from '../../model/errors';
import type { JsonObject, McpMessage } from '../../model/mcp';
import { Cancellation } from '../../platform/cancellation';
import { abortReason } from '../errors';
import { inSeconds } from '../timings';
import type { Exchange } from '../types';

/** One forwarded request while it runs. It ends when the agent cancels, or when the service is silent for too long. */
export class Call {
  readonly signal: AbortSignal;
  /** Whether a question is on its way to the agent through this call. */
  carrying = false;
  /** Why the agent did not answer the last question. */
  refusal: unknown;

  private pauses = 0;
  /** Whether anything but the SDK, which tidies up after itself, may still be listening to the signal. */
  private signalLent = false;
  private readonly controller = new Cancellation();
  private readonly timer: NodeJS.Timeout;
  private readonly cancel = (): void => this.abort(abortReason(this.exchange.signal));

  constructor(
    readonly exchange: Exchange,
    slug: string,
    timeoutMs: number,
  ) {
    this.signal = this.controller.signal;
    this.timer = setTimeout(() => {
      if (this.pauses > 0) return;
      const advice = 'The call may still take effect. If it needs longer, raise the timeoutMs of the service.';
      this.abort(
        new HubError('timeout', `${slug} timed out: no answer or progress for ${inSeconds(timeoutMs)}. ${advice}`),
      );
    }, timeoutMs);
    if (exchange.signal.aborted) this.cancel();
    else exchange.signal.addEventListener('abort', this.cancel);
  }

  readonly progress = (progress: JsonObject): void => {
    this.timer.refresh();
    this.exchange.onProgress?.(progress);
  };

  async ask(requests: Record<string, McpMessage>, signal: AbortSignal): Promise<JsonObject> {
    this.carrying = this.signalLent = true;
    this.pause();
    try {
      return await this.exchange.ask(requests, signal);
    } catch (error) {
      this.refusal = error;
      throw error;
    } finally {
      this.carrying = false;
      this.resume();
    }
  }

  /** The service is not late while it waits for the agent. */
  pause(): void {
    this.pauses++;
  }

  resume(): void {
    this.pauses--;
    this.timer.refresh();
  }

  abort(reason: HubError): void {
    this.controller.abort(reason);
  }

  end(): void {
    clearTimeout(this.timer);
    this.exchange.signal.removeEventListener('abort', this.cancel);
    if (!this.signalLent) this.controller.release();
  }
}
