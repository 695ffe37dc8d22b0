import type { Command } from 'commander';
import type { Verdict } from '../../model/agent';
import type { PolicyGrid, ToolInfo } from '../../model/control/tools';
import { HubError } from '../../model/errors';
import { addViewpointOptions, rootOption, viewpoint, wholeNumber, type ViewpointOptions } from '../arguments';
import type { Session } from '../session';
import { count, dottedName, oneLine } from '../terminal/format';
import { remark } from '../terminal/output';
import { align, table } from '../terminal/table';
import { bad, bold, dim, good, hint, indent, jsonLines, linesOf, warn, type Line } from '../terminal/text';
import { troubleLines } from './service-view';
import { addRuleCommands } from './tool-rules';

const ACTIONS = { allow: good('allow'), ask: warn('ask'), deny: bad('deny') };

export function addToolCommands(program: Command, cli: Session): void {
  const group = program.command('tool').description('find tools, and set which may be called');
  const viewCommand = (name: string, description: string): Command =>
    addViewpointOptions(group.command(name).description(description));

  viewCommand('list', 'show the tools that can be called from here')
    .argument('[service]', "only this service's")
    .option('-a, --all', 'include those that policy hides')
    .action((service: string | undefined, options: ViewpointOptions & { all?: boolean }) =>
      listTools(cli, service, options),
    );

  viewCommand('show', "show a tool's description and schemas")
    .argument('<tool>', 'SERVICE.TOOL')
    .action(async (name: string, options: ViewpointOptions) => {
      const tools = await cli.call('tool.list', viewpoint(options));
      const tool = tools.find((tool) => tool.name === name) ?? tools.find((tool) => dottedName(tool) === name);
      if (!tool) {
        throw new HubError(
          'not-found',
          `There is no tool "${name}" here. Look for it with: patchbay tool search WORDS`,
        );
      }
      cli.report(tool, toolLines(tool));
    });

  viewCommand('search', 'find tools by what they do, as an agent in search mode would')
    .argument('<query...>')
    .option('-n, --limit <n>', 'how many to show', wholeNumber(1), 10)
    .action(async (words: string[], options: ViewpointOptions & { limit: number }) => {
      const tools = await cli.call('tool.search', {
        ...viewpoint(options),
        query: words.join(' '),
        limit: options.limit,
      });
      cli.report(tools, tools.length > 0 ? toolTable(tools) : ['No tool matches. Try other words.']);
    });

  viewCommand('explain', 'say which rule allows or hides a tool')
    .argument('<tool>', 'SERVICE.TOOL')
    .action(async (name: string, options: ViewpointOptions) => {
      const verdict = await cli.call('tool.explain', { ...viewpoint(options), name });
      cli.report(verdict, [verdictLine(verdict)]);
    });

  group
    .command('grid')
    .description("show every agent's verdict on every tool")
    .addOption(rootOption())
    .action(async (options: ViewpointOptions) => {
      const grid = await cli.call('tool.grid', viewpoint(options));
      cli.report(grid, () => gridLines(grid));
    });

  addRuleCommands(group, cli);
}

async function listTools(
  cli: Session,
  service: string | undefined,
  options: ViewpointOptions & { all?: boolean },
): Promise<void> {
  const view = viewpoint(options);
  const isWanted = (...names: string[]): boolean => service === undefined || names.includes(service);
  const tools = (await cli.call('tool.list', view)).filter(({ server, serviceId }) => isWanted(server, serviceId));
  const services = (await cli.call('service.list', view)).filter(
    ({ slug, id, inScope }) => inScope && isWanted(slug, id),
  );
  if (service !== undefined && services.length === 0) {
    throw new HubError(
      'not-found',
      `There is no service "${service}" in this folder's scope. See: patchbay service list`,
    );
  }

  const shown = options.all ? tools : tools.filter(({ verdict }) => verdict.action !== 'deny');
  const hidden = tools.length - shown.length;
  cli.report(shown, () => [
    ...(shown.length > 0
      ? toolTable(shown)
      : [hint('There are no tools to call here. For the services', 'service list')]),
    ...(hidden > 0 ? [dim(`Policy hides ${count(hidden, 'tool')}; --all shows why.`)] : []),
  ]);
  remark(services.flatMap(troubleLines));
}

function toolTable(tools: ToolInfo[]): Line[] {
  return table(tools, {
    tool: dottedName,
    policy: ({ verdict }) => (verdict.action === 'allow' ? undefined : ACTIONS[verdict.action]),
    description: ({ verdict, definition }) =>
      verdict.action === 'deny' ? dim(verdict.reason) : oneLine(definition.description),
  });
}

function toolLines(tool: ToolInfo): Line[] {
  const { description, inputSchema, outputSchema, annotations } = tool.definition;
  const sections = Object.entries({ Arguments: inputSchema, Result: outputSchema, Annotations: annotations });
  return [
    [bold(dottedName(tool)), dim(`, which agents see as ${tool.name}`)],
    verdictLine(tool.verdict),
    ...(description ? ['', ...indent(linesOf(description))] : []),
    ...sections.flatMap(([title, value]) => (value ? ['', bold(title), ...indent(jsonLines(value))] : [])),
  ];
}

function gridLines({ agents, tools, reasons, verdicts }: PolicyGrid): Line[] {
  if (agents.length === 0) return [hint('There are no agents yet. To make one', 'connect CLIENT')];
  const rows = tools.map((tool, row) => [
    dottedName(tool),
    ...agents.map((_, column) => ACTIONS[reasons[verdicts[row]?.[column] ?? -1]?.action ?? 'deny']),
  ]);
  return align([['TOOL', ...agents].map(dim), ...rows]);
}

function verdictLine({ action, reason }: Verdict): Line {
  return [ACTIONS[action], `: ${reason}`];
}
