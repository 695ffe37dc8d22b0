import type { Channel } from '../../gateway/channel';
import { HubError } from '../../model/errors';
import { metaOf, type JsonObject, type McpMessage } from '../../model/mcp';
import { Cancellation } from '../../platform/cancellation';
import type { Peer } from '../../upstream/types';
import type { Reply } from './reply';

/** What a call needs of the conversation that it belongs to. */
export interface CallHost extends Peer {
  /** Gives a service's notification as the agent may have it, or nothing if the agent does not want it. */
  screen(notification: McpMessage, logLevel: string | undefined): McpMessage | undefined;
  /** Blanks known secrets. */
  scrub<Value>(value: Value): Value;
}

/** A request on its way through the gateway. The eras differ in how a service's questions reach the agent. */
export abstract class AgentCall implements Channel {
  readonly controller = new Cancellation();
  readonly onProgress: Channel['onProgress'];

  constructor(
    readonly peer: CallHost,
    protected reply: Reply,
    readonly logLevel: string | undefined,
  ) {
    this.attach(reply);
    if (metaOf(reply.request.params)?.progressToken !== undefined) this.onProgress = (each) => this.report(each);
  }

  abstract ask(requests: Record<string, McpMessage>, signal: AbortSignal): Promise<JsonObject>;

  notify(notification: McpMessage): void {
    const screened = this.peer.screen(notification, this.logLevel);
    if (screened) this.reply.notify(screened);
  }

  /** Sends the call's result or error. */
  conclude(answer: (reply: Reply) => void): void {
    answer(this.reply);
  }

  protected attach(reply: Reply): void {
    this.reply = reply;
    reply.onCancel = () => this.controller.abort(new HubError('cancelled', 'The agent cancelled the call.'));
  }

  private report(progress: JsonObject): void {
    const progressToken = metaOf(this.reply.request.params)?.progressToken;
    if (progressToken === undefined) return;
    this.reply.notify({ method: 'notifications/progress', params: { ...this.peer.scrub(progress), progressToken } });
  }
}
