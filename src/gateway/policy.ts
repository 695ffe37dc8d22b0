import type { Agent, DenialRule, Verdict } from '../model/agent';
import { HubError, type ErrorCode } from '../model/errors';
import type { Tool } from '../model/mcp';
import type { Settings } from '../model/registry';
import type { Service, ToolRule } from '../model/service';
import { matchesWildcard } from '../model/wildcard';
import { patternsFor } from './patterns';

/** A tool as policy sees it. Before its service has been seen, only its name is known. */
export interface Subject {
  tool: string;
  /** Its published name, less `service__`. */
  publishedTool?: string;
  definition?: Tool;
  held?: boolean;
}

export type Denial = Extract<Verdict, { action: 'deny' }>;

const ALLOWED: Verdict = { action: 'allow', reason: "The service exposes it and the agent's list names it." };

const EVERY_TOOL: Subject = { tool: '*' };

/** The one place that decides on a tool, for lists and calls on every route. The service must be in scope. */
export function judge(agent: Agent, service: Service, subject: Subject): Verdict {
  const { slug } = service;
  const { tool, definition } = subject;
  // The agent's list comes first, so that a refusal says nothing about a service that it does not cover.
  if (!matchIn(agent.allow, slug, subject)) return notListed(agent, `${slug}.${tool}`);
  const blocking = matchIn(agent.block, slug, subject);
  if (blocking) return deny('agent-block', `The agent "${agent.id}" has the rule: block ${blocking}.`);
  if (!service.enabled) return disabled(service);
  if (!exposes(service, tool)) return deny('service-list', `"${tool}" is not among the allowed tools of "${slug}".`);
  const rule = serviceRule(service, tool);
  if (rule === 'block') return deny('service-block', `The service "${slug}" blocks "${tool}".`);
  if (subject.held) return deny('held-for-review', `${slug}.${tool} is new or changed, and is held until reviewed.`);
  if (agent.readOnly && definition && !isReadOnly(definition)) {
    return deny('read-only', `The agent "${agent.id}" is read-only, and ${slug}.${tool} is not marked as read-only.`);
  }

  const asking = matchIn(agent.ask, slug, subject);
  if ((rule === 'allow' && !asking) || agent.approved.includes(approvalKey(service, tool))) return ALLOWED;
  return asking
    ? { action: 'ask', rule: 'agent-ask', reason: `The agent "${agent.id}" has the rule: ask before ${asking}.` }
    : { action: 'ask', rule: 'service-ask', reason: `The service "${slug}" asks before "${tool}".` };
}

/** Prompts and resources go only to agents that hold all of a service. */
export function judgeWholeService(agent: Agent, service: Service): Verdict {
  if (!matchIn(agent.allow, service.slug, EVERY_TOOL) || blocksWhole(agent, service.slug)) {
    return notListed(agent, `${service.slug}.*`);
  }
  return service.enabled ? ALLOWED : disabled(service);
}

/** Whether no rule could make `judge` deny a tool that is not held, which spares a list from asking about each. */
export function deniesNoTool(agent: Agent, service: Service): boolean {
  return (
    service.enabled &&
    service.allowedTools.length === 0 &&
    !Object.values(service.toolRules).includes('block') &&
    !agent.readOnly &&
    patternsFor(agent.allow, service.slug).some(({ tool }) => tool === '*') &&
    patternsFor(agent.block, service.slug).length === 0
  );
}

/** The stop switches refuse calls but leave lists alone, as some clients never list again. */
export function judgeStop(settings: Settings, agent: Agent): Denial | undefined {
  if (settings.stopped) return deny('hub-stopped', 'The user has stopped all agents in Patchbay.');
  return agent.stopped ? deny('agent-stopped', `The user has stopped the agent "${agent.id}" in Patchbay.`) : undefined;
}

/** Whether the agent's list names anything of a service, and so may learn that it exists. */
export function covers(agent: Agent, slug: string): boolean {
  return patternsFor(agent.allow, slug).length > 0;
}

export function blocksWhole(agent: Agent, slug: string): boolean {
  return matchIn(agent.block, slug, EVERY_TOOL) !== undefined;
}

export function exposes({ allowedTools }: Service, tool: string): boolean {
  return allowedTools.length === 0 || allowedTools.some((pattern) => matchesWildcard(pattern, tool));
}

/** The strictest of the service's rules that fit. */
export function serviceRule({ toolRules }: Service, tool: string): ToolRule {
  let strictest: ToolRule = 'allow';
  for (const [pattern, rule] of Object.entries(toolRules)) {
    if (strictest !== 'block' && matchesWildcard(pattern, tool)) strictest = rule;
  }
  return strictest;
}

export function isReadOnly(tool: Tool): boolean {
  return tool.annotations?.readOnlyHint === true;
}

/** By id, so that "always" for one project's `postgres` says nothing about another's. */
export function approvalKey(service: Service, tool: string): string {
  return `${service.id}.${tool}`;
}

export function notListed(agent: Agent, name: string): Denial {
  return deny('agent-list', `The list of the agent "${agent.id}" does not name ${name}.`);
}

export function outOfScope(slug: string): Denial {
  return deny('out-of-scope', `There is no service "${slug}" in this folder.`);
}

const REFUSAL_CODES: Partial<Record<DenialRule, ErrorCode>> = {
  'hub-stopped': 'stopped',
  'agent-stopped': 'stopped',
  'out-of-scope': 'not-found',
  'service-disabled': 'disabled',
};

export class Refusal extends HubError {
  constructor(readonly verdict: Denial) {
    super(REFUSAL_CODES[verdict.rule] ?? 'forbidden', verdict.reason);
  }
}

function matchIn(
  patterns: readonly string[],
  slug: string,
  { tool, publishedTool = tool }: Subject,
): string | undefined {
  return patternsFor(patterns, slug).find(
    (pattern) =>
      matchesWildcard(pattern.tool, tool) || (pattern.published && matchesWildcard(pattern.tool, publishedTool)),
  )?.text;
}

function disabled({ slug }: Service): Denial {
  return deny('service-disabled', `The service "${slug}" is disabled.`);
}

function deny(rule: DenialRule, reason: string): Denial {
  return { action: 'deny', rule, reason };
}
