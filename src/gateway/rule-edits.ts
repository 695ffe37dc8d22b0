import type { Agent } from '../model/agent';
import { HubError } from '../model/errors';
import type { Registry } from '../model/registry';
import type { Service, ToolRule } from '../model/service';
import { foldName } from '../model/slug';
import { matchesWildcard } from '../model/wildcard';
import { narrow, toolsNamedBy } from './patterns';
import { approvalKey, exposes } from './policy';

// These edit a draft of the registry. `tool` is a service's own name for a tool, or a pattern of such names.

export function setServiceRule(service: Service, agents: Agent[], tool: string, rule: ToolRule): void {
  const others = Object.entries(service.toolRules).filter(([pattern]) => !matchesWildcard(tool, pattern));
  const stricter = others.find(([pattern, held]) => isStricter(held, rule) && matchesWildcard(pattern, tool));
  if (stricter) throw overruled(tool, `${stricter[1]} ${service.slug}.${stricter[0]}`);

  service.toolRules = Object.fromEntries(rule === 'allow' ? others : [...others, [tool, rule]]);
  // Blocking never shortens the list: an empty one would expose every tool.
  if (rule !== 'block' && !exposes(service, tool)) service.allowedTools.push(tool);
  for (const agent of agents) forgetApprovals(agent, service, tool);
}

export function setAgentRule(agent: Agent, service: Service, tool: string, rule: ToolRule): void {
  const name = `${service.slug}.${tool}`;
  const covering = (patterns: string[]): string | undefined =>
    narrow(patterns, service.slug).find((pattern) => matchesWildcard(pattern.tool, tool))?.text;

  const isReplaced = (pattern: string): boolean => {
    const named = toolsNamedBy(pattern, service.slug);
    return named !== undefined && matchesWildcard(tool, named);
  };

  for (const list of ['block', 'ask'] as const) {
    agent[list] = agent[list].filter((pattern) => !isReplaced(pattern));
    const wider = covering(agent[list]);
    if (wider && isStricter(list, rule)) throw overruled(tool, `${list} ${wider} of the agent "${agent.id}"`);
    if (list === rule && !wider) agent[list].push(name);
  }
  if (rule !== 'block' && !covering(agent.allow)) agent.allow.push(name);
  forgetApprovals(agent, service, tool);
}

/** Agents' rules name slugs, so a rename would lift their blocks. The old rules stay while a service has that slug. */
export function followRename({ agents, services }: Registry, from: string, to: string): void {
  const stillUsed = services.some(({ slug }) => foldName(slug) === foldName(from));
  const renamed = (pattern: string): string[] => {
    if (toolsNamedBy(pattern, from) === undefined) return [pattern];
    return [...(stillUsed ? [pattern] : []), to + pattern.slice(from.length)];
  };
  for (const agent of agents) {
    for (const list of ['allow', 'block', 'ask', 'pinnedTools'] as const) {
      agent[list] = [...new Set(agent[list].flatMap(renamed))];
    }
  }
}

function forgetApprovals(agent: Agent, service: Service, tool: string): void {
  agent.approved = agent.approved.filter((key) => !matchesWildcard(approvalKey(service, tool), key));
}

const BY_STRICTNESS: ToolRule[] = ['allow', 'ask', 'block'];

function isStricter(rule: ToolRule, than: ToolRule): boolean {
  return BY_STRICTNESS.indexOf(rule) > BY_STRICTNESS.indexOf(than);
}

function overruled(tool: string, rule: string): HubError {
  return new HubError('conflict', `"${tool}" falls under a wider rule: ${rule}. Change that rule first.`);
}
