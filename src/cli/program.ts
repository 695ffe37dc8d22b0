import type { Worker } from 'node:worker_threads';
import { Command, CommanderError } from 'commander';
import { hasErrorCode, HubError, messageOf } from '../model/errors';
import { VERSION } from '../model/product';
import { Session } from './session';
import { outputDrained, printJson, remark } from './terminal/output';
import { bad, bold, code, indent, linesOf, render } from './terminal/text';

const EXIT = { failed: 1, usage: 2, interrupted: 130 };

/** By their heading in the help. */
export type CommandGroups = Record<string, ((program: Command, cli: Session) => void)[]>;

const FIRST_STEPS = `
First steps:
  patchbay import               take over the servers that your AI tools have
  patchbay demo                 or add a harmless one
  patchbay call demo.greet      call a tool
  patchbay connect claude-code  give an AI tool all of them`;

export async function runProgram(groups: CommandGroups, args: string[], warmThread?: Worker): Promise<never> {
  const cli = new Session(warmThread);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => cli.stop('interrupted'));
  process.stderr.on('error', () => {});
  process.stdout.on('error', (error: Error) => {
    // A reader such as `head` may leave early. A full disk is a failure.
    if (!hasErrorCode(error, 'EPIPE') && !cli.signal.aborted) {
      remark([[bad('error: '), `Cannot write the output: ${error.message}`]]);
      cli.markFailed();
    }
    cli.stop('output-closed');
  });

  try {
    await createProgram(groups, cli).parseAsync(args.length > 0 ? args : ['--help'], { from: 'user' });
  } catch (error) {
    if (cli.signal.reason !== 'output-closed') process.exitCode = reportFailure(cli, error);
  }
  await cli.close();
  await outputDrained();
  process.exit();
}

function createProgram(groups: CommandGroups, cli: Session): Command {
  const program = new Command('patchbay')
    .description('One local endpoint for all your MCP servers.')
    .option('--json', 'print JSON, for failures too')
    .on('option:json', () => (cli.json = true))
    .version(VERSION, '--version', 'print the version')
    .helpOption('-h, --help', 'explain a command')
    .addHelpText('after', FIRST_STEPS)
    .configureHelp({
      styleTitle: (title) => render(bold(title), true),
      styleSubcommandText: (name) => render(code(name), true),
      styleOptionText: (flags) => render(code(flags), true),
      subcommandTerm: (command) => `${command.name()} ${command.usage().replace(/\[options] ?/, '')}`.trim(),
    })
    .configureOutput({ outputError: () => {} })
    .exitOverride();

  for (const [title, adders] of Object.entries(groups)) {
    program.commandsGroup(title);
    for (const add of adders) add(program, cli);
  }
  // Commander's own takes one word.
  program
    .command('help [command...]')
    .description('explain a command')
    .action((words: string[]) => words.reduce(subcommandOf, program).help());
  pointToOwnHelp(program, 'patchbay');
  return program;
}

function subcommandOf(parent: Command, word: string): Command {
  return (
    parent.commands.find((each) => each.name() === word) ??
    parent.error(`There is no command "${word}".`, { exitCode: 2 })
  );
}

/** Ends each command's usage errors with the way to its own help. */
function pointToOwnHelp(command: Command, path: string): void {
  command.exitOverride((error) => {
    const cause = error.code === 'commander.help' ? 'Name a subcommand.' : error.message.replace(/^error: /, '');
    const takesCommand = error.code === 'commander.unknownOption' && command.usage().includes('-- command');
    const advice = takesCommand ? ['Put -- before a command, so that its flags stay its own.'] : [];
    throw new CommanderError(error.exitCode, error.code, [cause, ...advice, `See: ${path} --help`].join('\n'));
  });
  for (const child of command.commands) pointToOwnHelp(child, `${path} ${child.name()}`);
}

/** Gives the exit code. */
function reportFailure(cli: Session, cause: unknown): number {
  if (cause instanceof CommanderError && cause.exitCode === 0) return 0;
  const error = cli.signal.aborted ? new HubError('cancelled', 'Cancelled.') : cause;
  const message = messageOf(error);
  const code = error instanceof HubError ? error.code : error instanceof CommanderError ? 'usage' : 'unexpected';

  if (cli.json) printJson({ error: { code, message } });
  const [first = '', ...rest] = linesOf(message);
  remark([[bad('error: '), first], ...indent(rest)]);
  return code === 'usage' ? EXIT.usage : code === 'cancelled' ? EXIT.interrupted : EXIT.failed;
}
