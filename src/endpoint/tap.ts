import type { TrafficFields, TrafficRing } from '../activity/traffic';
import { targetOf } from '../gateway/invocation';
import { readQualifiedName } from '../gateway/names';
import { Refusal } from '../gateway/policy';
import type { View } from '../gateway/view';
import { messageOf } from '../model/errors';
import type { JsonObject, McpMessage } from '../model/mcp';

/** Completes a request's entry in the traffic ring with its response, and with what went wrong, if anything. */
export type ResponseTap = (response: string | object, failure?: unknown) => void;

/** Records one agent's messages in the traffic ring. */
export class Tap {
  constructor(
    private readonly traffic: TrafficRing,
    private readonly view: View,
  ) {}

  request(
    direction: TrafficFields['direction'],
    { method, params }: McpMessage,
    message: string | object,
  ): ResponseTap {
    const { traffic } = this;
    const { agentId: agent, only } = this.view.visitor;
    const target = targetOf(params);
    const service = only ?? (method === 'tools/call' && target ? readQualifiedName(target)?.server : undefined);
    const exchange = traffic.nextExchange();
    const root = this.root();
    traffic.record(
      { side: 'agent', direction, kind: 'request', exchange, method, target, agent, service, root },
      message,
    );

    return (response, failure) => {
      const blockedBy = failure instanceof Refusal ? failure.message : undefined;
      const failed = failure !== undefined;
      const back = direction === 'sent' ? 'received' : 'sent';
      traffic.record(
        {
          side: 'agent',
          direction: back,
          kind: 'response',
          exchange,
          method,
          target,
          agent,
          service,
          root,
          failed,
          blockedBy,
        },
        response,
      );
    };
  }

  notification(direction: TrafficFields['direction'], method: string, text: string): void {
    const agent = this.view.visitor.agentId;
    this.traffic.record({ side: 'agent', direction, kind: 'notification', method, agent, root: this.root() }, text);
  }

  /** Records a call that did not come as JSON-RPC as if it had. */
  async around(request: McpMessage, call: () => Promise<JsonObject>): Promise<JsonObject> {
    const respond = this.request('received', request, request);
    try {
      const result = await call();
      respond({ result }, failureIn(result));
      return result;
    } catch (error) {
      respond({ error: { message: messageOf(error) } }, error);
      throw error;
    }
  }

  private root(): string | undefined {
    const { view } = this;
    return view.context.state.hasAgent(view.visitor.agentId) ? view.outlook.roots[0] : undefined;
  }
}

export function failureIn(result: JsonObject): JsonObject | undefined {
  return result.isError === true ? result : undefined;
}
