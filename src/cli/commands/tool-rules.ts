import { Argument, InvalidArgumentError, type Command } from 'commander';
import type { ToolChange, ToolInfo } from '../../model/control/tools';
import type { Tool } from '../../model/mcp';
import type { ToolRule } from '../../model/service';
import { matchesWildcard } from '../../model/wildcard';
import { rootOption, serviceRef, viewpoint, type ViewpointOptions } from '../arguments';
import type { Session } from '../session';
import { difference, dottedName, warning } from '../terminal/format';
import { remark } from '../terminal/output';
import { bold, hint, warn, type Line } from '../terminal/text';

interface Target {
  service: string;
  tool: string;
}

const RULES: Record<ToolRule, { description: string; done: string }> = {
  allow: { description: 'let tools be called without asking', done: 'is allowed' },
  ask: { description: 'make calls to tools wait for your approval', done: 'now needs approval' },
  block: { description: 'hide tools, and refuse calls to them', done: 'is blocked' },
};

export function addRuleCommands(group: Command, cli: Session): void {
  for (const rule of ['allow', 'ask', 'block'] as const) {
    group
      .command(rule)
      .description(RULES[rule].description)
      .argument('<tools...>', "SERVICE.TOOL, or a pattern such as 'github.delete_*'")
      .option('--agent <name>', 'for this agent only')
      .addOption(rootOption())
      .action((names: string[], options: ViewpointOptions) => setRule(cli, rule, names, options));
  }

  group
    .command('changes')
    .description('show tools whose definitions are new or changed')
    .action(async () => {
      const changes = await cli.call('tool.changes', {});
      const next = hint('To settle one', 'tool review SERVICE[.TOOL] accept|block');
      cli.report(changes, changes.length > 0 ? [...changes.flatMap(changeLines), next] : ['No tool has changed.']);
    });

  group
    .command('review')
    .description("accept or block a changed tool, or all of a service's")
    .argument('<name>', 'SERVICE or SERVICE.TOOL')
    .addArgument(new Argument('<decision>').choices(['accept', 'block']))
    .action(async (name: string, decision: 'accept' | 'block') => {
      const { service, tool } = splitName(name) ?? { service: name, tool: undefined };
      await cli.call('tool.review', { ...serviceRef(service), tool, decision });
      cli.report({ service, tool, decision }, [
        `${decision === 'accept' ? 'Accepted' : 'Blocked'} what changed in ${name}.`,
      ]);
    });
}

async function setRule(cli: Session, rule: ToolRule, names: string[], options: ViewpointOptions): Promise<void> {
  const { agent, root } = options;
  const knownTools = (): Promise<ToolInfo[]> => cli.call('tool.list', { ...viewpoint(options), connect: false });
  const before = await knownTools();
  const targets = names.map((name) => targetOf(name, before));
  // A mistake in the last name must not leave the first ones changed.
  for (const { service } of targets) await cli.call('service.get', serviceRef(service, root));
  for (const { service, tool } of targets) {
    await cli.call('tool.setRule', { ...serviceRef(service, root), tools: [tool], rule, agent });
  }

  const forWhom = agent === undefined ? '' : ` for ${agent}`;
  cli.report(
    { rule, agent, tools: names },
    names.map((name) => `${name} ${RULES[rule].done}${forWhom}.`),
  );
  const after = await knownTools();
  remark(targets.flatMap((target) => caveats(target, rule, after)));
}

/** A published name may have been shortened, so it is looked up before it is split. */
function targetOf(name: string, known: ToolInfo[]): Target {
  const published = known.find((tool) => tool.name === name);
  const target = published ? { service: published.serviceId, tool: published.tool } : splitName(name);
  if (target) return target;
  throw new InvalidArgumentError(`"${name}" names no tool. Write SERVICE.TOOL, or 'SERVICE.*' for all of a service's.`);
}

/** A slug holds neither a dot nor a double underscore. */
function splitName(name: string): Target | undefined {
  const [, service, tool] = /^(.+?)(?:\.|__)(.+)$/s.exec(name) ?? [];
  return service === undefined || tool === undefined ? undefined : { service, tool };
}

/** A rule may name a tool that does not exist yet, but a typing mistake must not pass for protection. */
function caveats({ service, tool }: Target, rule: ToolRule, known: ToolInfo[]): Line[] {
  const offered = known.filter(({ server, serviceId }) => server === service || serviceId === service);
  if (offered.length === 0) return [];
  const meant = offered.filter((info) => matchesWildcard(tool, info.tool));
  if (meant.length === 0) return [warning(`${service} has no tool called ${tool} at present. Check the name.`)];
  const intended = rule === 'block' ? 'deny' : rule;
  return meant
    .filter(({ verdict }) => verdict.action !== intended)
    .map((info) => warning(`Another rule still applies to ${info.tool}: ${info.verdict.reason}`));
}

function changeLines(change: ToolChange): Line[] {
  const { before, after, held } = change;
  const text = (tool?: Tool): string => (tool ? `${JSON.stringify(tool, undefined, 2)}\n` : '');
  return [
    [bold(dottedName(change)), before ? ' changed' : ' is new', warn(held ? ', and is held until reviewed' : '')],
    ...difference(text(before), text(after)),
    '',
  ];
}
