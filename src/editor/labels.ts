import { homedir } from 'node:os';
import { sep } from 'node:path';
import { exposes, serviceRule } from '../gateway/policy';
import { describeConnection } from '../model/connection';
import type { ContextCost, RootOrigin } from '../model/control/agents';
import type { ServiceInfo } from '../model/control/services';
import type { Health, ToolRule } from '../model/service';
import type { AgentSummary } from './hub/state';
import { count, dotted, lines, roughly, shorten, tokens } from './text';

// How services and agents are put into words, the same in trees and quick picks.

export const STATES: Record<Health['state'], { label: string; icon: string; color?: string }> = {
  disabled: { label: 'disabled', icon: 'circle-slash', color: 'disabledForeground' },
  sleeping: { label: 'sleeping', icon: 'circle-large-outline' },
  starting: { label: 'starting', icon: 'loading~spin' },
  running: { label: 'running', icon: 'pass-filled', color: 'testing.iconPassed' },
  'needs-sign-in': { label: 'needs sign-in', icon: 'account', color: 'list.warningForeground' },
  'needs-value': { label: 'needs a value', icon: 'key', color: 'list.warningForeground' },
  failed: { label: 'failed', icon: 'error', color: 'list.errorForeground' },
};

export const ROOT_ORIGINS: Record<RootOrigin, string> = {
  workspace: "from the workspace's endpoint",
  bridge: "from the bridge's folder",
  header: 'from a request header',
  initialize: 'from its first request',
  roots: 'from its list of roots',
  pinned: 'pinned',
  none: 'sees global services only',
};

export function tildify(path: string): string {
  return path.startsWith(homedir() + sep) ? `~${path.slice(homedir().length)}` : path;
}

export function serviceSummary({ health, toolCount, contextTokens }: ServiceInfo): string {
  const usable = health.state === 'running' || health.state === 'sleeping';
  return dotted(
    STATES[health.state].label,
    usable && toolCount !== undefined && count(toolCount, 'tool'),
    usable && contextTokens !== undefined && tokens(contextTokens),
  );
}

export const SERVICE_GROUPS = ['This Workspace', 'Global', 'Other Projects'] as const;

export function groupOf({ scopes, inScope }: ServiceInfo): (typeof SERVICE_GROUPS)[number] {
  if (scopes.length === 0) return 'Global';
  return inScope ? 'This Workspace' : 'Other Projects';
}

export function processIds({ health }: ServiceInfo): string | undefined {
  const pids = health.instances.flatMap(({ pid }) => pid ?? []);
  return pids.length > 0 ? `pid ${pids.join(', ')}` : undefined;
}

export function serviceDetails(service: ServiceInfo): string {
  const { slug, description, connection, scopes, source, health } = service;
  return lines(
    dotted(slug, serviceSummary(service), processIds(service)),
    description && shorten(description, 500),
    `${connection.transport}: ${describeConnection(connection)}`,
    `Scope: ${scopes.map(tildify).join(', ') || 'global'}`,
    source && `Imported from ${tildify(source.file)}`,
    health.error && shorten(health.error, 1000),
  );
}

/** The service's own rule, before any agent's. A tool that its allow-list leaves out counts as blocked. */
export function ruleOf(service: ServiceInfo, tool: string): ToolRule {
  return exposes(service, tool) ? serviceRule(service, tool) : 'block';
}

export const RULES: Record<ToolRule, { label: string; icon: string }> = {
  allow: { label: 'allowed', icon: 'tools' },
  ask: { label: 'asks first', icon: 'question' },
  block: { label: 'blocked', icon: 'circle-slash' },
};

export function agentSummary({ stopped, mode, readOnly, cost }: AgentSummary): string {
  return dotted(
    stopped && 'stopped',
    cost && count(cost.tools, 'tool'),
    mode === 'search' && 'search mode',
    readOnly && 'read-only',
  );
}

export function costInBothModes({ fullTokens, searchTokens }: ContextCost): string {
  return `${tokens(fullTokens)}, ${roughly(searchTokens)} with search`;
}

export function agentDetails(agent: AgentSummary): string {
  const list = (title: string, values: string[]): string | false =>
    values.length > 0 && `${title}: ${shorten(values.join(', '), 300)}`;
  return lines(
    dotted(agent.name, agentSummary(agent)),
    list('Allowed', agent.allow) || 'Allowed: nothing',
    list('Asks first', agent.ask),
    list('Blocked', agent.block),
    list('Pinned to', agent.folders.map(tildify)),
    agent.cost && `Context: ${costInBothModes(agent.cost)}`,
    agent.callsPerMinute !== undefined && `At most ${count(agent.callsPerMinute, 'call')} a minute`,
    agent.callsPerDay !== undefined && `At most ${count(agent.callsPerDay, 'call')} a day`,
  );
}
