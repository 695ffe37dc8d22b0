import { randomUUID } from 'node:crypto';
import { isJsonObject, RPC, RpcError, type JsonObject, type McpMessage } from '../../model/mcp';
import { stringifyRelayed } from '../../platform/long-integers';
import type { Tap } from '../tap';
import { notificationFrame, type Outlet } from './reply';
import type { RequestId } from './wire';

/** The capability that a service's question needs and that the agent has not declared, if any. */
export function missingCapability({ method, params }: McpMessage, declared: JsonObject): JsonObject | undefined {
  const { sampling, elicitation, roots, tasks } = declared;
  if (method.startsWith('tasks/')) return tasks ? undefined : { tasks: {} };
  if (method === 'roots/list') return roots ? undefined : { roots: {} };
  if (method === 'sampling/createMessage') {
    if (!isJsonObject(sampling)) return { sampling: {} };
    return (params?.tools ?? params?.toolChoice) && !sampling.tools ? { sampling: { tools: {} } } : undefined;
  }
  if (method !== 'elicitation/create') throw new RpcError(RPC.methodNotFound, `Method not found: ${method}`);
  const mode = params?.mode === 'url' ? 'url' : 'form';
  // Before modes existed, an empty capability meant forms.
  const supported = isJsonObject(elicitation) && (elicitation[mode] ?? (mode === 'form' && !elicitation.url));
  return supported ? undefined : { elicitation: { [mode]: {} } };
}

/** Requests that the hub has sent to a legacy agent, until it answers them. */
export class Questions {
  private readonly waiting = new Map<RequestId, (outcome: JsonObject | Error) => void>();

  constructor(private readonly tap: Tap) {}

  async ask(request: McpMessage, declared: JsonObject, outlet: Outlet, signal: AbortSignal): Promise<JsonObject> {
    const { method } = request;
    if (missingCapability(request, declared)) {
      throw new RpcError(RPC.methodNotFound, `The client does not support ${method}.`);
    }
    signal.throwIfAborted();
    // Unique beyond this hub's life, so that a late answer to an earlier hub is never taken for this question's.
    const id = randomUUID();
    // The modern era dropped this id, which older clients require.
    const params = request.params?.mode === 'url' ? { elicitationId: id, ...request.params } : request.params;
    const text = stringifyRelayed({ jsonrpc: '2.0', id, method, params });
    const record = this.tap.request('sent', request, text);

    return new Promise((resolve, reject) => {
      const withdraw = (): void => {
        outlet.send(notificationFrame({ method: 'notifications/cancelled', params: { requestId: id } }));
        this.settle(id, new RpcError(RPC.internalError, 'The request was withdrawn.'));
      };
      signal.addEventListener('abort', withdraw);
      this.waiting.set(id, (outcome) => {
        signal.removeEventListener('abort', withdraw);
        if (outcome instanceof Error) {
          record({ error: { message: outcome.message } }, outcome);
          reject(outcome);
        } else {
          record({ result: outcome });
          resolve(outcome);
        }
      });
      outlet.send(text);
    });
  }

  settle(id: RequestId, outcome: JsonObject | Error): void {
    const settle = this.waiting.get(id);
    this.waiting.delete(id);
    settle?.(outcome);
  }

  close(): void {
    for (const id of this.waiting.keys()) this.settle(id, new RpcError(RPC.internalError, 'The client has gone.'));
  }
}
