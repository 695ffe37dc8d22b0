import { randomUUID } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { targetOf } from '../../gateway/invocation';
import { HubError } from '../../model/errors';
import { isJsonObject, RPC, RpcError, type JsonObject, type McpMessage } from '../../model/mcp';
import { unlessAborted } from '../../platform/waiting';
import { AgentCall, type CallHost } from './agent-call';
import { missingCapability } from './questions';
import type { Reply } from './reply';

/** Long enough for a person to fill in a form. */
const PARKED_MS = 10 * 60_000;
const MAX_PARKED = 256;

/** One conversation's calls that wait for the agent to come back with answers. */
export class ParkedCalls {
  private readonly byHandle = new Map<string, { call: ModernCall; expiry: NodeJS.Timeout }>();

  get size(): number {
    return this.byHandle.size;
  }

  park(call: ModernCall): string {
    const [oldest] = this.byHandle.keys();
    if (oldest && this.byHandle.size >= MAX_PARKED) this.abandon(oldest);
    const handle = randomUUID();
    this.byHandle.set(handle, { call, expiry: setTimeout(() => this.abandon(handle), PARKED_MS).unref() });
    return handle;
  }

  /** A handle works once, for the call that it was made for. Starting afresh instead would run the tool twice. */
  resume(reply: Reply): void {
    const handle = String(reply.request.params.requestState);
    const parked = this.byHandle.get(handle);
    if (!parked?.call.isRetriedBy(reply)) {
      throw new RpcError(RPC.invalidParams, 'Invalid or expired requestState', { reason: 'invalid_request_state' });
    }
    clearTimeout(parked.expiry);
    this.byHandle.delete(handle);
    parked.call.resume(reply);
  }

  close(): void {
    for (const handle of this.byHandle.keys()) this.abandon(handle);
  }

  private abandon(handle: string): void {
    const parked = this.byHandle.get(handle);
    this.byHandle.delete(handle);
    clearTimeout(parked?.expiry);
    parked?.call.controller.abort(new HubError('cancelled', 'The agent did not come back with its answers.'));
  }
}

interface Round {
  requests: Record<string, McpMessage>;
  answer(responses: JsonObject): void;
}

/** Answers `input_required` when a service asks something, and carries on when the agent retries. */
export class ModernCall extends AgentCall {
  /** The first has been put to the agent whenever the reply has ended. */
  private readonly rounds: Round[] = [];
  private conclusion: ((reply: Reply) => void) | undefined;

  constructor(
    host: CallHost,
    reply: Reply,
    private readonly parked: ParkedCalls,
  ) {
    super(host, reply, reply.envelope?.logLevel);
  }

  async ask(requests: Record<string, McpMessage>, signal: AbortSignal): Promise<JsonObject> {
    for (const request of Object.values(requests)) {
      const requiredCapabilities = missingCapability(request, this.reply.envelope?.client.capabilities ?? {});
      if (!requiredCapabilities) continue;
      throw new RpcError(RPC.missingCapability, `The client does not support ${request.method}.`, {
        requiredCapabilities,
      });
    }
    const answered = new Promise<JsonObject>((answer) => this.rounds.push({ requests, answer }));
    this.advance();
    // Once the call is over, no retry can bring the answer that the service waits for.
    return unlessAborted(signal, unlessAborted(this.controller.signal, answered));
  }

  override conclude(answer: (reply: Reply) => void): void {
    this.conclusion = answer;
    this.advance();
  }

  isRetriedBy({ request }: Reply): boolean {
    const { method, params } = this.reply.request;
    return (
      request.method === method &&
      targetOf(request.params) === targetOf(params) &&
      isDeepStrictEqual(request.params.arguments ?? {}, params.arguments ?? {})
    );
  }

  resume(reply: Reply): void {
    this.attach(reply);
    const { inputResponses } = reply.request.params;
    this.rounds.shift()?.answer(isJsonObject(inputResponses) ? inputResponses : {});
    this.advance();
  }

  private advance(): void {
    const [round] = this.rounds;
    if (this.reply.ended) return;
    if (this.conclusion) return this.conclusion(this.reply);
    if (!round) return;
    const requestState = this.parked.park(this);
    this.reply.result({ resultType: 'input_required', inputRequests: round.requests, requestState });
  }
}
