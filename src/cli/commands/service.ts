import { InvalidArgumentError, type Command } from 'commander';
import type { ServiceInfo } from '../../model/control/services';
import { HubError, parseInput } from '../../model/errors';
import { serviceDraftSchema, type ServiceDraft } from '../../model/service';
import { slugify } from '../../model/slug';
import { slugSchema } from '../../model/slug-schema';
import { canonicalPath, folderKey } from '../../platform/folders';
import { existingFolder, given, repeatable, serviceRef, viewpoint } from '../arguments';
import { absolutePath } from '../paths';
import type { Session } from '../session';
import { problemLine, shellWord, shortPath } from '../terminal/format';
import { remark } from '../terminal/output';
import { readInput } from '../terminal/prompt';
import { good, hint, linesOf } from '../terminal/text';
import { destructive } from './destructive';
import { addCredentialCommands } from './service-credentials';
import { addServiceFlags, changesFrom, type ServiceFlags } from './service-flags';
import { findService, serviceCommand } from './lookup';
import { catalogLines, reportAdded, reportService, serviceDetails, serviceJson, serviceTable } from './service-view';

interface AddFlags extends ServiceFlags {
  scope?: string[];
  disabled?: boolean;
  dryRun?: boolean;
}

const ADD_EXAMPLES = `
Examples:
  patchbay service add files -- npx -y @modelcontextprotocol/server-filesystem
  patchbay service add db --scope . --env 'DATABASE_URL=\${env:DATABASE_URL}' -- ./db-server
  patchbay service add docs https://example.com/mcp --bearer '\${vault:DOCS_TOKEN}'
  patchbay service add search - < snippet.json`;

export function addServiceCommands(program: Command, cli: Session): void {
  const group = program.command('service').description('add, change and look after MCP servers');
  addViewCommands(group, cli);
  addEditCommands(group, cli);
  addSwitchCommands(group, cli);
  addScopeCommands(group, cli);
  addCredentialCommands(group, cli);
}

function addViewCommands(group: Command, cli: Session): void {
  group
    .command('list')
    .description('show every service; starts none')
    .action(async () => {
      const services = await cli.call('service.list', viewpoint());
      cli.report(services.map(serviceJson), () => serviceTable(services));
    });

  serviceCommand(group, 'show', 'show its definition and state, with secrets masked').action(async (name: string) => {
    const service = await findService(cli, name);
    const catalog = await cli.call('service.catalog', serviceRef(service.id));
    cli.report({ ...serviceJson(service), catalog }, [
      ...serviceDetails(service),
      ...(catalog ? ['', ...catalogLines(catalog)] : []),
    ]);
  });

  serviceCommand(group, 'logs', 'show the end of its error output').action(async (name: string) => {
    const log = await cli.call('service.log', serviceRef(name));
    cli.report(
      { log },
      log
        ? linesOf(log)
        : [
            `${name} has logged nothing since the hub started.`,
            hint('To start it, and see why if it fails', `service restart ${shellWord(name)}`),
          ],
    );
  });
}

function addEditCommands(group: Command, cli: Session): void {
  const add = group
    .command('add')
    .description('add a command or a URL; secrets in it go to the vault')
    .usage('[options] <slug> <url | -- command...>')
    .argument('<slug>', "its name, and its tools' prefix")
    .argument('[target...]', 'a URL, a command after --, or - for a snippet on standard input')
    .option('--scope <dir>', 'limit it to this folder', repeatable(existingFolder))
    .option('--disabled', 'add it switched off')
    .option('--dry-run', 'connect to it once, and save nothing')
    .addHelpText('after', ADD_EXAMPLES);
  addServiceFlags(add, { editing: false }).action((slug: string, target: string[], flags: AddFlags) =>
    addService(cli, slug, target, flags),
  );

  const edit = serviceCommand(group, 'edit', 'change what the flags name, and keep the rest')
    .usage('[options] <service> [url | -- command...]')
    .argument('[target...]', 'a new URL, or a new command after --')
    .option('--rename <slug>', "a new name; its tools' names change with it");
  addServiceFlags(edit, { editing: true }).action(
    async (name: string, target: string[], flags: ServiceFlags & { rename?: string }) => {
      if (target.length === 0 && Object.keys(flags).length === 0) edit.error('Give a flag that says what to change.');
      const saved = await findService(cli, name);
      const changes = { ...changesFrom(target, flags, saved), ...given({ slug: flags.rename }) };
      const service = await cli.call('service.update', { ...serviceRef(saved.id), changes });
      reportService(cli, service, `Changed ${service.slug}.`);
    },
  );

  const remove = serviceCommand(group, 'remove', "delete it from the hub; no AI tool's config is touched");
  destructive(remove, cli, (name) => `Remove ${name}, and the secrets that are stored for it?`).action(
    async (name: string) => {
      await cli.call('service.remove', serviceRef(name));
      cli.report({ removed: name }, [`Removed ${name}.`]);
    },
  );
}

async function addService(cli: Session, slug: string, target: string[], flags: AddFlags): Promise<void> {
  if (!slugSchema.safeParse(slug).success) {
    const rule = 'up to 32 lower-case letters and digits, with single - or _ between them';
    throw new InvalidArgumentError(`A service's name comes first, and has ${rule}, such as "${slugify(slug)}".`);
  }
  const pasted = target[0] === '-' ? await readSnippet(cli) : undefined;
  const draft = parseInput(serviceDraftSchema, {
    ...pasted,
    ...changesFrom(pasted ? [] : target, flags, pasted),
    ...given({ slug, scopes: flags.scope, enabled: flags.disabled ? false : undefined }),
  });
  if (!flags.dryRun) return reportAdded(cli, await cli.call('service.add', draft));
  const catalog = await cli.call('service.probe', { ...viewpoint(), draft });
  cli.report(catalog, [good(`${slug} answers. Nothing was saved.`), ...catalogLines(catalog)]);
}

async function readSnippet(cli: Session): Promise<ServiceDraft> {
  const { drafts, problems } = await cli.call('import.parse', { text: await readInput(cli.signal) });
  if (drafts.length > 1) {
    throw new HubError('ambiguous', 'The snippet holds several servers. Use: patchbay import - --yes');
  }
  if (!drafts[0]) throw new HubError('invalid', problems[0]?.message ?? 'The snippet holds no server.');
  remark(problems.map(problemLine));
  return drafts[0];
}

function addSwitchCommands(group: Command, cli: Session): void {
  const setEnabled = (enabled: boolean) => async (name: string) => {
    const service = await cli.call('service.update', { ...serviceRef(name), changes: { enabled } });
    reportService(cli, service, `${enabled ? 'Enabled' : 'Disabled'} ${service.slug}.`);
  };
  serviceCommand(group, 'enable', 'switch it on').action(setEnabled(true));
  serviceCommand(group, 'disable', 'stop it, hide its tools and refuse calls to them').action(setEnabled(false));

  serviceCommand(group, 'restart', 'end its processes and connect afresh').action(async (name: string) => {
    const service = await cli.call('service.restart', serviceRef(name));
    if (!service.enabled) throw new HubError('disabled', `${name} is disabled. Run: patchbay service enable ${name}`);
    const works = ['sleeping', 'starting', 'running'].includes(service.health.state);
    reportService(cli, service, works ? `Restarted ${service.slug}.` : `${service.slug} did not start.`);
    if (!works) cli.markFailed();
  });
}

function addScopeCommands(group: Command, cli: Session): void {
  const setScopes = async ({ id }: ServiceInfo, scopes: string[]): Promise<void> => {
    const service = await cli.call('service.update', { ...serviceRef(id), changes: { scopes } });
    const where = service.scopes.length > 0 ? `only in ${service.scopes.map(shortPath).join(', ')}` : 'everywhere';
    reportService(cli, service, `${service.slug} is now available ${where}.`);
  };

  serviceCommand(group, 'scope', 'limit it to a folder, beside any that it has')
    .argument('<dir>', 'the folder', existingFolder)
    .action(async (name: string, folder: string) => {
      const service = await findService(cli, name);
      await setScopes(service, [...scopesExcept(service, folder), folder]);
    });

  serviceCommand(group, 'unscope', 'drop one of its folders; with none named, make it global')
    .argument('[dir]', 'the folder', absolutePath)
    .action(async (name: string, folder: string | undefined) => {
      const service = await findService(cli, name);
      if (folder === undefined) return setScopes(service, []);
      const rest = scopesExcept(service, folder);
      if (rest.length === service.scopes.length) {
        throw new HubError(
          'not-found',
          `${folder} is no scope of ${name}. See them with: patchbay service show ${name}`,
        );
      }
      if (rest.length === 0) {
        const choices = `For that, run: patchbay service unscope ${name}\nTo use it nowhere: patchbay service disable ${name}`;
        throw new HubError('invalid', `Without its last scope, ${name} would be available everywhere.\n${choices}`);
      }
      await setScopes(service, rest);
    });
}

function scopesExcept({ scopes }: ServiceInfo, folder: string): string[] {
  const key = (path: string): string => folderKey(canonicalPath(path));
  return scopes.filter((scope) => key(scope) !== key(folder));
}
