import { Tap } from '../../endpoint/tap';
import { oneWayChannel } from '../../gateway/channel';
import { PATIENCE } from '../../gateway/discovery';
import type { Invocation } from '../../gateway/invocation';
import { Lists } from '../../gateway/lists';
import { nearestAdvice } from '../../gateway/search-mode';
import { UnknownName } from '../../gateway/targets';
import type { ControlCall, ControlConnection, HandlersOf } from '../../model/control/contract';
import { toolEvents, type callMethods } from '../../model/control/tools';
import type { Viewpoint } from '../../model/control/viewpoint';
import { HubError } from '../../model/errors';
import { RpcError, type JsonObject } from '../../model/mcp';
import { longIntegersAsText } from '../../platform/long-integers';
import { whenClosed } from '../audience';
import type { HubParts } from '../parts';
import { viewFrom } from './lookup';

export function callsApi(parts: HubParts): HandlersOf<typeof callMethods> {
  const { gateway, pool, redactor, traffic } = parts;
  const { approvals } = gateway.context;
  const approvers = new WeakSet<ControlConnection>();

  async function invoke(
    { progressId, ...viewpoint }: Viewpoint & { progressId?: string },
    invocation: Invocation,
    { connection, signal }: ControlCall,
  ): Promise<JsonObject> {
    const view = viewFrom(parts, viewpoint, { onlooker: false });
    const report = (progress: JsonObject): void => {
      const event = toolEvents.progress.safeParse({ ...progress, progressId }).data;
      if (event) connection.emit('progress', redactor.value(event));
    };
    const channel = oneWayChannel(progressId === undefined ? undefined : report);
    signal.addEventListener('abort', () =>
      channel.controller.abort(new HubError('cancelled', 'The call was cancelled.')),
    );
    const run = (): Promise<JsonObject> => gateway.searchMode.call(view, invocation, channel);
    try {
      // No secret leaves through the control API, not even in a result.
      return redactor.value(longIntegersAsText(await new Tap(traffic, view).around(invocation, run)));
    } catch (error) {
      if (error instanceof RpcError) {
        throw new HubError('upstream', `The service answered: ${error.message} (${error.code})`);
      }
      if (!(error instanceof UnknownName) || invocation.method !== 'tools/call') throw error;
      const advice = await nearestAdvice(String(invocation.params.name), await view.offerings(PATIENCE.none));
      throw new HubError(error.code, `${error.message} ${advice ?? 'See: patchbay tool list'}`);
    }
  }

  return {
    'tool.offer': async (viewpoint) => {
      const view = viewFrom(parts, viewpoint);
      const lists = await Lists.of(view, PATIENCE.list);
      const listed = new Set(lists.offerings.map(({ basis }) => basis.service.id));
      const failures = view.outlook.reachable.flatMap(({ service, prefix }) => {
        const message = pool.health(service).error ?? (listed.has(service.id) ? undefined : 'It has not answered yet.');
        return message === undefined ? [] : [{ server: prefix, message }];
      });
      return {
        tools: lists.tools.flat(),
        prompts: lists.prompts.flat(),
        resources: lists.resources.flat(),
        resourceTemplates: lists.resourceTemplates.flat(),
        failures,
      };
    },
    'tool.call': ({ name, arguments: input = {}, ...from }, call) =>
      invoke(from, { method: 'tools/call', params: { name, arguments: input } }, call),
    'prompt.get': ({ name, arguments: input, ...from }, call) =>
      invoke(from, { method: 'prompts/get', params: { name, arguments: input } }, call),
    'resource.read': ({ uri, ...from }, call) => invoke(from, { method: 'resources/read', params: { uri } }, call),
    'approval.watch': (_input, { connection }) => {
      if (approvers.has(connection)) return;
      approvers.add(connection);
      const withdraw = approvals.register({
        owns: (project) => gateway.windows.owns(connection, project),
        ask: (approval) => connection.emit('approvalAsked', approval),
        settled: (id) => connection.emit('approvalSettled', { id }),
      });
      whenClosed(connection, withdraw);
    },
    'approval.list': () => approvals.pending,
    'approval.answer': ({ id, answer }) => approvals.answer(id, answer),
  };
}
