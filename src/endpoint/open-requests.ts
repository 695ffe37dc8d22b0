import { auditTurnedAway } from '../gateway/call-record';
import { isCall } from '../gateway/invocation';
import type { View } from '../gateway/view';
import { HubError } from '../model/errors';
import { LIMITS } from '../model/limits';
import type { JsonObject } from '../model/mcp';

const MAX_PER_CONVERSATION = 4_096;
/** What all requests that have no answer yet may hold together, in characters. */
const MAX_HELD = 4 * LIMITS.messageBytes;
/** One this small is always let in, so that an agent with large requests cannot shut out the others. */
const SMALL = 16 * 1024;

interface OpenRequest {
  method: string;
  params: JsonObject;
  callId?: string;
  text: string;
}

/** Keeps requests that wait, for a slow service or for the user, from filling the hub's memory. */
export class OpenRequests {
  private held = 0;

  /** Counts a request while `serve` runs, or refuses it. `open` is how many its conversation has, this one included. */
  async hold(view: View, request: OpenRequest, open: number, serve: () => void | Promise<void>): Promise<void> {
    const size = request.text.length;
    const refusal = this.refusal(size, open);
    if (refusal) {
      const { method, params, callId } = request;
      if (isCall(method)) auditTurnedAway(view, { method, params, callId }, refusal.message);
      throw refusal;
    }
    this.held += size;
    try {
      await serve();
    } finally {
      this.held -= size;
    }
  }

  private refusal(size: number, open: number): HubError | undefined {
    if (open > MAX_PER_CONVERSATION) {
      return new HubError('limited', `At most ${MAX_PER_CONVERSATION} requests can be open at once. Wait for some.`);
    }
    if (size <= SMALL || this.held + size <= MAX_HELD) return undefined;
    return new HubError('unavailable', 'Too many large requests are waiting for an answer. Send this one again later.');
  }
}
