import type { Status } from '../model/control/hub';
import type { Problem } from '../model/errors';
import { VERSION } from '../model/product';
import type { HubParts } from './parts';

export function statusOf(parts: HubParts): Status {
  const { endpoint, options, pool, port, store } = parts;
  const { services, agents, settings } = store.current;
  return {
    version: VERSION,
    pid: process.pid,
    host: options.host,
    home: options.home,
    endpoint: port.state,
    stopped: settings.stopped,
    services: services.length,
    enabledServices: services.filter(({ enabled }) => enabled).length,
    agents: agents.length,
    sessions: endpoint.conversations.size,
    processes: pool.processCount,
    problems: problemsOf(parts),
  };
}

export function problemsOf({ audit, gateway, store }: HubParts): Problem[] {
  return [store.problem, audit.problem, ...gateway.context.fileProblems.values()].filter((each) => each !== undefined);
}
