import { basename } from 'node:path';
import { isReadOnly } from '../../gateway/policy';
import { describeConnection } from '../../model/connection';
import type { ServiceInfo } from '../../model/control/services';
import type { Catalog, Tool } from '../../model/mcp';
import type { App } from '../app';
import {
  groupOf,
  processIds,
  ruleOf,
  RULES,
  SERVICE_GROUPS,
  serviceDetails,
  serviceSummary,
  STATES,
  tildify,
} from '../labels';
import { count, dotted, lines, shorten } from '../text';
import { group, type Node, WARNING } from './tree';

export function serviceRows(app: App): Node[] {
  return SERVICE_GROUPS.flatMap((label) => {
    const members = (app.state.services.value ?? []).filter((service) => groupOf(service) === label);
    const nodes = members.map((service) => serviceNode(app, service));
    return group({ id: label, label, expanded: label !== 'Other Projects' }, nodes);
  });
}

function serviceNode(app: App, service: ServiceInfo): Node {
  const { id, slug, enabled, health, connection, changedTools } = service;
  const { icon, color } = changedTools > 0 && !health.error ? WARNING : STATES[health.state];
  const projects = !service.inScope && service.scopes.map((scope) => basename(scope)).join(', ');
  return {
    id,
    service: id,
    label: slug,
    description: dotted(
      projects,
      isShadowed(service) && 'overridden here',
      changedTools > 0 && `${changedTools} changed`,
      serviceSummary(service),
    ),
    tooltip: serviceDetails(service),
    icon,
    color,
    traits: [
      'service',
      enabled ? 'enabled' : 'disabled',
      connection.transport !== 'stdio' && 'remote',
      health.state,
      changedTools > 0 && 'changed',
    ],
    checkbox: {
      checked: enabled,
      label: `Enable ${slug}`,
      toggle: (checked) => app.hub.call('service.update', { service: id, changes: { enabled: checked } }),
    },
    children: async () => {
      const catalog = await catalogOf(app, service);
      const offered = catalog ? catalogNodes(app, service, catalog) : [];
      return [connectionNode(service), ...attentionNodes(service), ...offered];
    },
  };
}

/** Whether a service of this workspace has taken a global one's slug. */
function isShadowed({ scopes, inScope }: ServiceInfo): boolean {
  return scopes.length === 0 && !inScope;
}

/** Opening the row starts a service that was never seen, unless it belongs to another project or is known to fail. */
function catalogOf({ hub, workspace }: App, service: ServiceInfo): Promise<Catalog | null> {
  const connect = service.inScope && ['sleeping', 'starting', 'running'].includes(service.health.state);
  return hub.call('service.catalog', { ...workspace.refer(service), connect });
}

function connectionNode(service: ServiceInfo): Node {
  const { id, connection, source } = service;
  return {
    id: `${id}/connection`,
    label: connection.transport,
    description: dotted(processIds(service), source && `from ${tildify(source.file)}`, describeConnection(connection)),
    tooltip: serviceDetails(service),
    icon: connection.transport === 'stdio' ? 'terminal' : 'globe',
  };
}

/** What stands in the service's way. A click on each starts the fix. */
function attentionNodes({ id, health, changedTools }: ServiceInfo): Node[] {
  const fix = (command: string, label: string): Node => ({
    id: `${id}/${command}`,
    service: id,
    label,
    command,
    ...WARNING,
  });
  const nodes = changedTools > 0 ? [fix('reviewChanges', `Review ${count(changedTools, 'changed tool')}`)] : [];
  if (health.state === 'needs-sign-in') nodes.push(fix('signIn', 'Sign in'));
  if (health.state === 'needs-value') {
    nodes.push(fix('setCredential', `Set ${health.missing.map(({ name }) => name).join(', ')}`));
  }
  if (health.state === 'failed') nodes.push(fix('showLog', health.error ?? 'Show the log'));
  return nodes;
}

function catalogNodes(app: App, service: ServiceInfo, catalog: Catalog): Node[] {
  const section = (label: string, icon: string, entries: { name: string; description?: string }[]): Node[] => {
    const id = `${service.id}/${label}`;
    const nodes = entries.map(({ name, description }, index) => ({
      id: `${id}/${index}`,
      label: name,
      description,
      tooltip: lines(name, description && shorten(description, 1000)),
    }));
    return group({ id, label, icon, description: String(entries.length) }, nodes);
  };
  const invalid = catalog.flaggedTools.map(({ name, reason }) => ({ name, description: reason }));
  return [
    ...catalog.tools.map((tool) => toolNode(app, service, tool)),
    ...section('Prompts', 'comment', catalog.prompts),
    ...section('Resources', 'file', [...catalog.resources, ...catalog.resourceTemplates]),
    ...section('Invalid tools', 'warning', invalid),
  ];
}

function toolNode({ hub }: App, service: ServiceInfo, tool: Tool): Node {
  const { name, description } = tool;
  const rule = ruleOf(service, name);
  return {
    id: `${service.id}/tool/${name}`,
    service: service.id,
    tool: name,
    label: name,
    description: dotted(rule !== 'allow' && RULES[rule].label, description),
    tooltip: lines(
      dotted(`${service.slug}.${name}`, RULES[rule].label, isReadOnly(tool) && 'read-only'),
      description && shorten(description, 1000),
    ),
    icon: RULES[rule].icon,
    traits: ['tool', rule, rule !== 'block' && service.enabled && !isShadowed(service) && 'callable'],
    checkbox: {
      checked: rule !== 'block',
      label: `Allow ${name}`,
      toggle: (checked) =>
        hub.call('tool.setRule', { service: service.id, tools: [name], rule: checked ? 'allow' : 'block' }),
    },
  };
}
