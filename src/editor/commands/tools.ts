import type { ServiceInfo } from '../../model/control/services';
import type { ToolChange, ToolInfo } from '../../model/control/tools';
import { HubError } from '../../model/errors';
import type { ToolRule } from '../../model/service';
import type { App } from '../app';
import { ruleOf, RULES } from '../labels';
import { asJson, dotted, shorten } from '../text';
import { mention, notify, withProgress } from '../ui/messages';
import { type Choice, pickOne, searchFor } from '../ui/prompts';
import { type Command, type Commands, onService, type Target, toTarget } from './targets';

export const toolCommands: Commands = {
  allowTool: setRule('allow', 'Allow Tool'),
  askTool: setRule('ask', 'Ask Before Tool'),
  blockTool: setRule('block', 'Block Tool'),
  callTool,
  reviewChanges,
  acceptChange: settleChange('accept'),
  blockChange: settleChange('block'),

  acceptAllChanges: onService(
    { title: 'Accept All Changed Tools', only: [({ changedTools }) => changedTools > 0, 'No tool has changed.'] },
    ({ hub }, { id }) => hub.call('tool.review', { service: id, decision: 'accept' }),
  ),
};

function setRule(rule: ToolRule, title: string): Command {
  return onService({ title }, async (app, service, target) => {
    const tool = target.tool ?? (await pickTool(app, service, title));
    await app.hub.call('tool.setRule', { service: service.id, tools: [tool], rule });
    mention(`${service.slug}.${shorten(tool, 60)}: ${RULES[rule].label}`);
  });
}

async function pickTool({ hub, workspace }: App, service: ServiceInfo, title: string): Promise<string> {
  const choices = async (): Promise<Choice<string>[]> => {
    const catalog = await hub.call('service.catalog', { ...workspace.refer(service), connect: service.enabled });
    return (catalog?.tools ?? []).map(({ name, description }) => {
      const { icon, label } = RULES[ruleOf(service, name)];
      return { label: name, value: name, icon, description: dotted(label, description && shorten(description, 200)) };
    });
  };
  return pickOne(title, choices(), `Choose a tool of ${service.slug}`);
}

/** Opens the inspector on a tool, found by what it does if no row names it. */
async function callTool({ hub, workspace, state, webviews }: App, target: Target): Promise<void> {
  const service = state.services.value?.find(({ id }) => id === target.service);
  if (service && target.tool) {
    // Another project may have a service of the same slug, so the call is made from where this one is seen.
    const root = service.scopes.length > 0 ? (workspace.refer(service).root ?? service.scopes[0]) : undefined;
    return webviews.openInspector({ tab: 'call', tool: `${service.slug}.${target.tool}`, root });
  }

  const all = await withProgress('Listing tools', (signal) => hub.call('tool.list', workspace.viewpoint, signal));
  if (all.length === 0) {
    throw new HubError('not-found', 'This workspace has no tools. Enable a service, or run "Patchbay: Add Service".');
  }
  const { server, tool } = await searchFor<ToolInfo>('Call Tool', 'Say what the tool does', async (query, signal) => {
    const tools = query ? await hub.call('tool.search', { ...workspace.viewpoint, query, limit: 30 }, signal) : all;
    return tools.map((info) => ({
      label: `${info.server}.${info.tool}`,
      value: info,
      description: shorten(info.definition.description ?? '', 200),
    }));
  });
  webviews.openInspector({ tab: 'call', tool: `${server}.${tool}` });
}

async function reviewChanges(app: App, target: Target): Promise<void> {
  const changes = (await app.hub.call('tool.changes', {})).filter(
    ({ serviceId }) => serviceId === (target.service ?? serviceId),
  );
  const [first, second] = changes;
  if (!first) return notify('info', 'No tool has changed since it was last reviewed.');
  const choices = changes.map((change) => ({
    label: `${change.server}.${change.tool}`,
    value: change,
    icon: change.before ? 'diff-modified' : 'diff-added',
    description: describeChange(change),
  }));
  await showChange(app, second ? await pickOne('Review Changed Tools', choices) : first);
}

function describeChange({ before, held }: ToolChange): string {
  return `${before ? 'changed' : 'new'}${held ? ', held' : ''}`;
}

/** package.json puts Accept and Block in the title bar of documents whose names end this way. */
const CHANGE_SUFFIX = '.tool.json';

async function showChange({ documents }: App, change: ToolChange): Promise<void> {
  const { serviceId, server, tool, before, after } = change;
  const name = `${server}.${tool}`;
  const page = { name: name + CHANGE_SUFFIX, query: new URLSearchParams({ service: serviceId, tool }).toString() };
  await documents.compare(
    `${name} (${describeChange(change)})`,
    { ...page, text: before ? asJson(before) : '' },
    { ...page, text: asJson(after) },
  );
}

/** Settles the change that the active diff shows, then moves on to the next of the same service. */
function settleChange(decision: 'accept' | 'block'): Command {
  return async (app) => {
    const shown = app.documents.activeComparison();
    const { service, tool } = toTarget(shown?.uri);
    if (!shown || !service || !tool) throw new HubError('invalid', 'Run "Patchbay: Review Changed Tools" first.');

    const changes = (await app.hub.call('tool.changes', {})).filter(({ serviceId }) => serviceId === service);
    const change = changes.find((other) => other.tool === tool);
    if (change && decision === 'accept' && asJson(change.after) !== shown.text) {
      await showChange(app, change);
      return notify('warning', `${change.server}.${tool} changed again while it was open. Review it once more.`);
    }
    if (change) await app.hub.call('tool.review', { service, tool, decision });
    await app.documents.close(shown.uri);
    const next = changes.find((other) => other !== change);
    if (next) await showChange(app, next);
  };
}
