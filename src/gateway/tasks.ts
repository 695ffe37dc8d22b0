import { HubError } from '../model/errors';
import { isJsonObject, metaOf, type Catalog, type JsonObject, type McpMessage } from '../model/mcp';
import { trim } from '../platform/memo';
import type { Channel } from './channel';
import { exchangeFor } from './exchange';
import type { Placement } from './outlook';
import { refuseIfDenied, refuseIfStopped, requireString, type Target } from './targets';
import type { View } from './view';

// Tasks of the 2025-11-25 revision: a call that returns at once, and whose result is fetched later.

const TASKS_REMEMBERED = 1_000;
const RELATED_TASK = 'io.modelcontextprotocol/related-task';

export const TASK_STATUS = 'notifications/tasks/status';
export const TASK_CAPABILITY = { list: {}, cancel: {}, requests: { tools: { call: {} } } };

export function runsTasks({ capabilities }: Catalog): boolean {
  return isJsonObject(capabilities.tasks);
}

/** The tasks that one view has started. It can reach no others, not even on a process that it shares. */
export class Tasks {
  private readonly started = new Map<string, { target: Target; ownId: string }>();

  constructor(private readonly view: View) {}

  /** Takes note of a call's result if it announces a task, and gives that result as the agent gets it. */
  adopt(target: Target, result: JsonObject): JsonObject {
    const { task } = result;
    const shown = withRelatedTask(result, (ownId) => this.idFor(target.placement, ownId));
    if (!isJsonObject(task) || typeof task.taskId !== 'string') return shown;
    const taskId = this.idFor(target.placement, task.taskId);
    this.started.set(taskId, { target, ownId: task.taskId });
    trim(this.started, TASKS_REMEMBERED);
    return { ...shown, task: { ...task, taskId } };
  }

  owns(from: Placement, ownId: unknown): boolean {
    return typeof ownId === 'string' && this.started.has(this.idFor(from, ownId));
  }

  /** A service's notification or question, with its tasks under the ids that the agent knows. */
  forAgent(from: Placement, { method, params }: McpMessage): McpMessage {
    const shown = params && withRelatedTask(params, (ownId) => this.idFor(from, ownId));
    if (method !== TASK_STATUS || typeof shown?.taskId !== 'string') return { method, params: shown };
    return { method, params: { ...shown, taskId: this.idFor(from, shown.taskId) } };
  }

  forService(answer: unknown): unknown {
    return isJsonObject(answer) ? withRelatedTask(answer, (id) => this.started.get(id)?.ownId ?? id) : answer;
  }

  /** Each request is authorized as the call that started its task would be now. */
  async request({ method, params = {} }: McpMessage, channel: Channel): Promise<JsonObject> {
    if (method === 'tasks/list') return this.list(channel);
    const id = requireString(params, 'taskId');
    const { target, ownId } = this.started.get(id) ?? {};
    if (!target) throw new HubError('not-found', 'This session has no such task.');
    const { view } = this;
    const authorize = (): void => refuseIfDenied(target.judge());
    refuseIfStopped(view);
    authorize();

    const placement = view.outlook.refind(target.placement);
    const request = { method, params: { ...params, taskId: ownId } };
    const exchange = exchangeFor(channel, placement, authorize);
    const result = await view.context.pool.request(placement.service, placement.caller, request, exchange);
    const failed = result.isError === true || result.status === 'failed';
    const shown = withRelatedTask(failed ? view.context.redactor.value(result) : result, () => id);
    return 'taskId' in shown ? { ...shown, taskId: id } : shown;
  }

  /** An id that another service has used gets a prefix. */
  private idFor({ service, prefix }: Placement, ownId: string): string {
    const prefixed = `${prefix}__${ownId}`;
    const holder = this.started.get(ownId)?.target.placement.service ?? service;
    return holder.id === service.id && !this.started.has(prefixed) ? ownId : prefixed;
  }

  /** A task that its service has forgotten is left out. */
  private async list(channel: Channel): Promise<JsonObject> {
    const states = [...this.started.keys()].map((taskId) =>
      this.request({ method: 'tasks/get', params: { taskId } }, channel),
    );
    return {
      tasks: (await Promise.allSettled(states)).flatMap((state) => (state.status === 'fulfilled' ? [state.value] : [])),
    };
  }
}

function withRelatedTask(body: JsonObject, rename: (id: string) => string): JsonObject {
  const meta = metaOf(body);
  const related = meta?.[RELATED_TASK];
  if (!isJsonObject(related) || typeof related.taskId !== 'string') return body;
  return { ...body, _meta: { ...meta, [RELATED_TASK]: { ...related, taskId: rename(related.taskId) } } };
}
