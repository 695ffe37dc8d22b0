import type { Tasks } from '../../gateway/tasks';
import type { JsonObject, McpMessage } from '../../model/mcp';
import { AgentCall, type CallHost } from './agent-call';
import type { Outlet, Reply } from './reply';

export interface LegacyHost extends CallHost {
  readonly logLevel: string | undefined;
  readonly tasks: Tasks;
  askThrough(outlet: Outlet, request: McpMessage, signal: AbortSignal): Promise<JsonObject>;
}

/** Pushes a service's questions to the agent, on the stream of the call that raised them. */
export class LegacyCall extends AgentCall {
  readonly tasks: Tasks;
  private readonly asking = new Set<AbortController>();

  constructor(
    private readonly session: LegacyHost,
    reply: Reply,
  ) {
    super(session, reply, session.logLevel);
    this.tasks = session.tasks;
  }

  async ask(requests: Record<string, McpMessage>, signal: AbortSignal): Promise<JsonObject> {
    const { outlet } = this.reply;
    const hangUp = new AbortController();
    const withdrawn = AbortSignal.any([signal, hangUp.signal]);
    this.asking.add(hangUp);
    outlet.onHangUp = () => this.abandon();
    if (outlet.open === false) this.abandon();
    try {
      const answers = Object.entries(requests).map(
        async ([key, request]) => [key, await this.session.askThrough(outlet, request, withdrawn)] as const,
      );
      return Object.fromEntries(await Promise.all(answers));
    } finally {
      this.asking.delete(hangUp);
    }
  }

  /** Hanging up does not cancel a call in this era. But one that waits for an answer has no time-out, and would never end. */
  private abandon(): void {
    if (this.asking.size === 0) return;
    this.reply.cancel();
    for (const hangUp of this.asking) hangUp.abort(this.controller.signal.reason);
  }
}
