import { Option, type Command } from 'commander';
import type { AgentInfo, ContextCost } from '../../model/control/agents';
import type { JsonObject } from '../../model/mcp';
import {
  addSwitch,
  DEFAULT,
  existingFolder,
  given,
  orDefault,
  repeatable,
  rootOption,
  viewpoint,
  wholeNumber,
} from '../arguments';
import type { Session } from '../session';
import { count, shellWord, shortPath, warning } from '../terminal/format';
import { details, table } from '../terminal/table';
import { bad, bold, dim, hint, type Line } from '../terminal/text';
import { destructive } from './destructive';
import { findAgent } from './lookup';

interface PolicyFlags {
  allow?: string[] | false;
  block?: string[] | false;
  ask?: string[] | false;
  pinTools?: string[] | false;
  mode?: AgentInfo['mode'];
  readOnly?: boolean;
  callsPerMinute?: number | typeof DEFAULT;
  callsPerDay?: number | typeof DEFAULT;
}

export function addAgentCommands(program: Command, cli: Session): void {
  const group = program.command('agent').description('give callers their own tokens, tools and limits');
  const agentCommand = (name: string, description: string): Command =>
    group.command(name).description(description).argument('<agent>', 'its id or name');
  const update = async (agent: string, changes: JsonObject): Promise<void> => {
    const changed = await cli.call('agent.update', { agent, changes });
    await reportAgent(cli, changed);
  };

  group
    .command('list')
    .description('show every agent')
    .action(async () => {
      const agents = await cli.call('agent.list', {});
      cli.report(
        agents,
        agents.length > 0 ? agentTable(agents) : [hint('There are no agents yet. To make one', 'connect CLIENT')],
      );
    });

  agentCommand('show', 'show its policy').action(async (wanted: string) => {
    await reportAgent(cli, await findAgent(cli, wanted));
  });

  addPolicyFlags(group.command('add').description('make an agent, and show its token once').argument('<name>'))
    .option('--pin <dir>', 'keep it inside this folder', repeatable(existingFolder))
    .action(async (name: string, flags: PolicyFlags & { pin?: string[] }) => {
      const policy = Object.entries(policyFrom(flags)).filter(([, value]) => value !== null);
      const issued = await cli.call('agent.add', { ...Object.fromEntries(policy), name, folders: flags.pin });
      const idle = flags.allow
        ? []
        : [hint('It may call nothing yet. To change that', `agent set ${issued.id} --allow '*'`)];
      cli.report(issued, [...tokenLines(issued), ...idle]);
    });

  const set = addPolicyFlags(agentCommand('set', 'replace the parts of its policy that the flags name'));
  set.action((agent: string, flags: PolicyFlags) => {
    if (Object.keys(flags).length === 0) set.error('Give a flag that says what to change.');
    return update(agent, policyFrom(flags));
  });

  agentCommand('pin', 'keep it inside these folders, which become its default roots')
    .argument('<dirs...>', 'they replace any that it has', repeatable(existingFolder))
    .action((agent: string, folders: string[]) => update(agent, { folders }));
  agentCommand('unpin', 'let it work in any folder').action((agent: string) => update(agent, { folders: [] }));
  agentCommand('stop', 'refuse its calls, until resumed').action((agent: string) => update(agent, { stopped: true }));
  agentCommand('resume', 'take its calls again').action((agent: string) => update(agent, { stopped: false }));

  agentCommand('cost', "estimate what its tools cost in a model's context, in both modes")
    .addOption(rootOption())
    .action(async (agent: string, { root }: { root?: string }) => {
      const cost = await cli.call('agent.cost', viewpoint({ agent, root }));
      cli.report(cost, costLines(agent, cost));
    });

  const rotate = agentCommand('rotate', 'replace its token, and end its open streams');
  destructive(rotate, cli, (agent) => `Revoke the token of ${agent}, and make a new one?`).action(
    async (agent: string) => {
      const issued = await cli.call('agent.rotate', { agent });
      cli.report(issued, tokenLines(issued));
    },
  );

  const remove = agentCommand('remove', 'delete it, and revoke its token');
  destructive(remove, cli, (agent) => `Remove ${agent}, with its policy and token?`).action(async (agent: string) => {
    await cli.call('agent.remove', { agent });
    cli.report({ removed: agent }, [`Removed ${agent}.`]);
  });
}

function addPolicyFlags(command: Command): Command {
  const limit = orDefault(wholeNumber(1));
  addSwitch(
    command,
    new Option('--allow <patterns...>', "what it may call, such as '*', 'github.*' or 'github.get_*'"),
  );
  addSwitch(command, new Option('--block <patterns...>', 'exceptions to that'));
  addSwitch(command, new Option('--ask <patterns...>', 'calls that wait for your approval'));
  addSwitch(command, new Option('--read-only', 'only tools that are annotated as read-only'));
  command.addOption(
    new Option('--mode <mode>', 'list every tool, or two that search and call').choices(['full', 'search']),
  );
  addSwitch(command, new Option('--pin-tools <patterns...>', 'tools that stay listed in search mode'));
  return command
    .option('--calls-per-minute <n>', `a rate limit; "${DEFAULT}" for none`, limit)
    .option('--calls-per-day <n>', `a daily budget; "${DEFAULT}" for none`, limit);
}

/** `null` drops a limit. */
function policyFrom(flags: PolicyFlags): JsonObject {
  const list = (patterns?: string[] | false): string[] | undefined => (patterns === false ? [] : patterns);
  const limit = (value?: number | typeof DEFAULT): number | null | undefined => (value === DEFAULT ? null : value);
  return given({
    allow: list(flags.allow),
    block: list(flags.block),
    ask: list(flags.ask),
    pinnedTools: list(flags.pinTools),
    mode: flags.mode,
    readOnly: flags.readOnly,
    callsPerMinute: limit(flags.callsPerMinute),
    callsPerDay: limit(flags.callsPerDay),
  });
}

function tokenLines({ id, token }: { id: string; token: string }): Line[] {
  return [
    ...details({ Agent: id, Token: bold(token) }),
    'The token is shown only now. Send it as "Authorization: Bearer TOKEN".',
  ];
}

function agentTable(agents: AgentInfo[]): Line[] {
  return table(agents, {
    agent: ({ id }) => id,
    state: ({ stopped }) => (stopped ? bad('stopped') : undefined),
    mode: ({ mode, readOnly }) => (readOnly ? `${mode}, read-only` : mode),
    'calls today': callsToday,
    'pinned to': ({ folders }) => folders.map(shortPath).join(', '),
    'may call': ({ allow, block }) =>
      allow.length === 0 ? dim('nothing') : [...allow, ...(block.length > 0 ? ['except', ...block] : [])].join(' '),
  });
}

async function reportAgent(cli: Session, agent: AgentInfo): Promise<void> {
  const services = agent.approved.length > 0 ? await cli.call('service.list', viewpoint()) : [];
  const approved = services.flatMap(({ id, slug }) =>
    agent.approved.filter((call) => call.startsWith(`${id}.`)).map((call) => slug + call.slice(id.length)),
  );
  cli.report(agent, agentDetails(agent, approved));
}

function agentDetails(agent: AgentInfo, approved: string[]): Line[] {
  return [
    bold(agent.id),
    ...details({
      Name: agent.name === agent.id ? undefined : agent.name,
      Client: agent.client,
      State: agent.stopped ? bad('stopped') : 'active',
      'May call': agent.allow.length > 0 ? agent.allow : dim('nothing'),
      Except: agent.block,
      'Asks for': agent.ask,
      'Always allowed': approved,
      'Read-only': agent.readOnly ? 'yes' : undefined,
      Mode: agent.mode,
      'Pinned tools': agent.pinnedTools,
      'Pinned to': agent.folders.map(shortPath),
      'Calls a minute': agent.callsPerMinute,
      'Calls today': callsToday(agent),
    }),
  ];
}

function callsToday({ callsToday, callsPerDay }: AgentInfo): string | number {
  return callsPerDay === undefined ? callsToday : `${callsToday} of ${callsPerDay}`;
}

function costLines(agent: string, { tools, fullTokens, searchTokens, toolLimit = Infinity }: ContextCost): Line[] {
  const tooMany = [
    warning(`Its client takes at most ${count(toolLimit, 'tool')}.`),
    hint('Search mode lists only two', `agent set ${shellWord(agent)} --mode search`),
  ];
  return [
    ...details({
      Tools: tools,
      'Full mode': `about ${count(fullTokens, 'token')}`,
      'Search mode': `about ${count(searchTokens, 'token')}`,
    }),
    ...(tools > toolLimit ? tooMany : []),
  ];
}
