import { connectionChecks } from '../../clients/api';
import type { ClientsDeps } from '../../clients/deps';
import { PATIENCE } from '../../gateway/discovery';
import { Lists } from '../../gateway/lists';
import type { Agent } from '../../model/agent';
import type { Check } from '../../model/control/hub';
import type { Standpoint } from '../../model/control/viewpoint';
import { estimateTokens } from '../../model/mcp';
import type { HubParts } from '../parts';
import { problemsOf } from '../status';
import { toolLimit } from './clients';
import { placeService, viewFrom } from './lookup';

/** Checks the whole chain, from the state folder to each AI tool. Starts no service. */
export async function diagnose(parts: HubParts, clients: ClientsDeps, from: Standpoint): Promise<Check[]> {
  const { pool, store, vault } = parts;
  const { services, agents } = store.current;
  const checks = await Promise.all(
    [
      stateChecks(parts),
      endpointChecks(parts),
      vault.check(),
      ...services
        .filter(({ enabled }) => enabled)
        .map((service) => pool.check(service, placeService(parts, service, from).placement.caller)),
      connectionChecks(clients, from.root),
      ...agents.map((agent) => agentCheck(parts, agent, from)),
    ].map((check) => Promise.resolve(check)),
  );
  return checks.flat();
}

function stateChecks(parts: HubParts): Check[] {
  const problems = problemsOf(parts);
  if (problems.length === 0) return [{ name: 'State folder', status: 'ok', detail: parts.options.home }];
  return problems.map(({ file, line, message }) => ({
    name: 'State folder',
    status: 'failed',
    detail: message,
    ...(file && { fix: `Look at ${file}${line ? `, line ${line}` : ''}.` }),
  }));
}

function endpointChecks({ port: { state }, store }: HubParts): Check[] {
  const { stopped, tokenlessAgent } = store.current.settings;
  const checks: Check[] = [];
  if (state.state === 'listening') checks.push({ name: 'Endpoint', status: 'ok', detail: state.url });
  if (state.state === 'failed') {
    checks.push({ name: 'Endpoint', status: 'failed', detail: state.message, fix: 'Run: patchbay port move' });
  }
  if (state.state === 'off') {
    const detail = `No hub is running, so nothing listens on port ${state.port}. A bridge starts one when it needs it.`;
    checks.push({ name: 'Endpoint', status: 'warning', detail, fix: 'Open the editor, or run: patchbay serve' });
  }
  if (stopped) {
    checks.push({
      name: 'Stop switch',
      status: 'warning',
      detail: 'All calls are refused.',
      fix: 'Run: patchbay resume',
    });
  }
  if (tokenlessAgent) {
    const detail = `Any program on this machine can call as "${tokenlessAgent}" without a token.`;
    checks.push({
      name: 'Access',
      status: 'warning',
      detail,
      fix: 'Unset tokenlessAgent once your tools have tokens.',
    });
  }
  return checks;
}

async function agentCheck(parts: HubParts, agent: Agent, from: Standpoint): Promise<Check> {
  const name = `Agent ${agent.id}`;
  if (agent.allow.length === 0) {
    return {
      name,
      status: 'warning',
      detail: 'Its list is empty, so it sees nothing.',
      fix: `Run: patchbay agent set ${agent.id} --allow '*'`,
    };
  }
  const lists = await Lists.of(viewFrom(parts, { agent: agent.id, ...from }), PATIENCE.none);
  const tools = lists.allTools.flat();
  const searchTokens = estimateTokens(lists.searchModeTools.flat());
  const detail = `${tools.length} tools: about ${estimateTokens(tools)} tokens in full mode, ${searchTokens} in search mode.`;
  const limit = toolLimit(agent) ?? Infinity;
  if (agent.mode === 'search' || tools.length <= limit) return { name, status: 'ok', detail };
  const fix = `Run: patchbay agent set ${agent.id} --mode search`;
  return { name, status: 'warning', detail: `${detail} Its client takes at most ${limit} tools.`, fix };
}
