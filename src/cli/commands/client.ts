import { InvalidArgumentError, Option, type Command } from 'commander';
import { readConfigText } from '../../clients/config/document';
import { viaSchema, type ClientInfo, type ConfigChange, type Via } from '../../model/control/clients';
import { HubError } from '../../model/errors';
import { lineAt } from '../../platform/json';
import { existingFolder, viewpoint, workingDirectory, yesOption } from '../arguments';
import { absolutePath } from '../paths';
import type { Session } from '../session';
import { difference, problemLine, shortPath, warning } from '../terminal/format';
import { remark } from '../terminal/output';
import { table } from '../terminal/table';
import { bold, dim, good, hint, linesOf, type Line, type Span } from '../terminal/text';

interface ChangeOptions {
  dryRun?: boolean;
  yes?: boolean;
}

const CLIENT_HELP = 'such as claude-code, cursor or codex; `patchbay client list` shows all';

export function addClientCommands(program: Command, cli: Session): void {
  const changeCommand = (name: string, description: string): Command =>
    program
      .command(name)
      .description(description)
      .argument('<client>', CLIENT_HELP)
      .option('--dry-run', 'show the change, and make none')
      .addOption(yesOption());

  changeCommand('connect', "add the hub to an AI tool's config")
    .addOption(viaOption().default('stdio'))
    .option('--no-switch-off', 'leave on its own entries for servers that the hub serves')
    .action((client: string, options: ChangeOptions & { via: Via; switchOff: boolean }) => {
      const { via, switchOff } = options;
      return changeConfig(cli, options, {
        change: (dryRun) => cli.call('client.connect', { ...viewpoint(), client, via, switchOff, dryRun }),
        done: () => `Connected ${client}. Restart it to load the hub's tools.`,
      });
    });

  changeCommand('disconnect', "undo that, and restore the tool's own entries").action(
    (client: string, options: ChangeOptions) =>
      changeConfig(cli, options, {
        change: (dryRun) => cli.call('client.disconnect', { ...viewpoint(), client, dryRun }),
        done: ({ before, after }) => (before === after ? 'Its config is as it was.' : `Disconnected ${client}.`),
      }),
  );

  addClientGroup(program.command('client').description('list AI tools, check a config, get an entry to paste'), cli);

  program
    .command('export')
    .description("print the services in an AI tool's format")
    .argument('<client>', CLIENT_HELP)
    .option('--secrets', 'include secrets in plain text')
    .option('--root <dir>', 'only the services that this folder sees (default: all)', existingFolder)
    .action(async (client: string, { secrets, root }: { secrets?: boolean; root?: string }) => {
      const exported = await cli.call('client.export', { client, secrets, root });
      cli.report(exported, linesOf(exported.text));
      remark(exported.problems.map(problemLine));
    });

  program
    .command('bridge')
    .description('relay MCP between standard input and output and the hub')
    .requiredOption('--agent <name>', 'the agent to act as')
    .option('--root <dir>', 'the project (default: the working directory)', existingFolder)
    // main.ts starts the bridge itself. This entry gives its help, and is reached only after a global option.
    .action(() => {
      throw new InvalidArgumentError('Put "bridge" first: patchbay bridge --agent NAME');
    });
}

function addClientGroup(group: Command, cli: Session): void {
  group
    .command('list')
    .description('show the AI tools that Patchbay knows, and which are connected')
    .action(async () => {
      const clients = await cli.call('client.list', { ...viewpoint(), projects: [workingDirectory()] });
      const bypasses = clients.flatMap(({ name, bypassed }) =>
        bypassed.map(({ slug, file }) => warning(`${name} also reaches ${slug} directly, through ${shortPath(file)}.`)),
      );
      cli.report(clients, [
        ...table(clients, {
          client: ({ id }) => id,
          state: clientState,
          config: ({ configFile }) => shortPath(configFile),
        }),
        ...bypasses,
      ]);
    });

  group
    .command('entry')
    .description('make an agent that may call everything, and print a config entry for it, by default with a token')
    .argument('[client]', 'whose format to use (default: the common JSON form)')
    .option('--name <name>', "the new agent's name")
    .addOption(viaOption())
    .action(async (client: string | undefined, { name, via }: { name?: string; via?: Via }) => {
      const entry = await cli.call('client.entry', { client, name, via });
      cli.report(entry, linesOf(entry.text));
      const token = entry.text.includes('Bearer ') ? ' Its token is shown only now: keep it out of shared files.' : '';
      remark([`This is for the new agent ${entry.agent}.${token}`]);
    });

  group
    .command('check')
    .description("find plain secrets, missing commands and other faults in an AI tool's config")
    .argument('<file>', 'the config file', absolutePath)
    .action(async (file: string) => {
      const text = await readConfigText(file);
      if (text === undefined) throw new HubError('not-found', `There is no file ${file}.`);
      const findings = (await cli.call('client.inspect', { ...viewpoint(), file, text })).map(
        ({ kind, server, message, offset }) => ({
          kind,
          server,
          line: lineAt(text, offset),
          message,
        }),
      );
      const lines = findings.map(({ line, message }) => `${shortPath(file)}:${line}: ${message}`);
      cli.report(
        findings,
        lines.length > 0 ? lines : ['Nothing to report. Only files where an AI tool keeps its config are checked.'],
      );
      if (findings.some(({ kind }) => kind === 'broken')) cli.markFailed();
    });
}

function viaOption(): Option {
  return new Option('--via <transport>', 'through the bridge, or with a URL and a token').choices(viaSchema.options);
}

function clientState({ found, connection }: ClientInfo): Span {
  if (connection) return good(`connected over ${connection.via}`);
  return found ? 'not connected' : dim('not found');
}

/** Shows a change to a config, and makes it once the user agrees. */
async function changeConfig(
  cli: Session,
  { dryRun, yes }: ChangeOptions,
  { change, done }: { change: (dryRun: boolean) => Promise<ConfigChange>; done: (made: ConfigChange) => string },
): Promise<void> {
  if (dryRun || !yes) {
    const planned = await change(true);
    cli.preview([...changeLines(planned), ...planned.notes.map(warning)]);
    if (dryRun || !(await cli.confirm('Make this change?', false))) {
      return cli.report({ ...planned, applied: false }, []);
    }
  }
  const made = await change(false);
  cli.report({ ...made, applied: true }, [
    ...(yes ? changeLines(made) : []),
    ...(made.switchedOff.length > 0 ? [`Switched off its own entries for ${made.switchedOff.join(', ')}.`] : []),
    ...made.notes.map(warning),
    good(done(made)),
    ...made.needsSignIn.map((slug) => hint(`${slug} needs you to sign in`, `service login ${slug}`)),
  ]);
}

function changeLines({ file, before, after }: ConfigChange): Line[] {
  return [bold(shortPath(file)), ...(before === after ? [dim('needs no change')] : difference(before, after)), ''];
}
