import { homedir } from 'node:os';
import { dirname } from 'node:path';
import type { Command } from 'commander';
import type { ImportCandidate, ImportReport } from '../../model/control/clients';
import type { InputOf } from '../../model/control/contract';
import { HubError, type Problem } from '../../model/errors';
import { canonicalPath, folderKey } from '../../platform/folders';
import { existingFolder, repeatable, viewpoint, workingDirectory, yesOption } from '../arguments';
import { absolutePath } from '../paths';
import type { Session } from '../session';
import { count, problemLine, shellWord, shortPath } from '../terminal/format';
import { remark } from '../terminal/output';
import { readInput } from '../terminal/prompt';
import { align } from '../terminal/table';
import { bad, bold, dim, good, hint, indent, warn, type Line, type Span } from '../terminal/text';

interface ImportOptions {
  from?: string;
  project?: string[];
  only?: string[];
  overwrite?: string[];
  dryRun?: boolean;
  yes?: boolean;
}

const STATUSES = { new: good('new'), updated: warn('updated'), conflict: bad('conflict'), unchanged: dim('unchanged') };

export function addImportCommand(program: Command, cli: Session): void {
  program
    .command('import')
    .summary("take over the servers in your AI tools' configs")
    .description(
      "Take over the servers in your AI tools' configs. Without files, this scans the known places and the working directory. It never changes a source.",
    )
    .argument('[files...]', 'config files; - reads a snippet from standard input')
    .option('--from <client>', 'the AI tool whose format the files have')
    .option(
      '--project <dir>',
      'scan this project too; with files, limit their servers to it',
      repeatable(existingFolder),
    )
    .option('--only <names...>', 'take just these servers')
    .option('--overwrite <names...>', 'let these conflicts replace what the hub has (default: keep both)')
    .option('--dry-run', 'show what is found, and change nothing')
    .addOption(yesOption())
    .action((files: string[], options: ImportOptions) => importServers(cli, files, options));
}

async function importServers(cli: Session, files: string[], options: ImportOptions): Promise<void> {
  const request: InputOf<'import.scan'> = {
    ...viewpoint(),
    files: files.filter((file) => file !== '-').map(absolutePath),
    text: files.includes('-') ? await readInput(cli.signal) : undefined,
    from: options.from,
    projects: options.project ?? (files.length > 0 ? [] : workingProject()),
  };
  const found = await cli.call('import.scan', request);
  const chosen = options.only ? named(found.servers, options.only, '--only') : found.servers;
  const take = chosen.filter(({ status, optIn }) => status !== 'unchanged' && (!optIn || options.only));
  const overwrite = named(found.servers, options.overwrite ?? [], '--overwrite');
  cli.preview(reportLines({ ...found, servers: chosen }));
  if (!options.only) remark(leftOutLines(chosen));
  if (files.length > 0 && found.servers.length === 0) cli.markFailed();

  const question = `Import ${count(take.length, 'server')}?`;
  if (take.length === 0 || options.dryRun || !(await cli.confirm(question, options.yes))) {
    return cli.report({ ...found, applied: false }, nothingToDo(found, files));
  }

  const keys = (candidates: ImportCandidate[]): string[] => candidates.map(({ key }) => key);
  const applied = await cli.call('import.apply', { ...request, take: keys(take), overwrite: keys(overwrite) });
  const known = new Set(found.problems.map(({ message }) => message));
  const servers = found.servers.map((server) => applied.servers.find(({ key }) => key === server.key) ?? server);
  cli.report({ ...applied, servers, applied: true }, [
    ...applied.problems.filter(({ message }) => !known.has(message)).map(problemLine),
    good(`Imported ${count(applied.servers.filter(({ status }) => status !== 'unchanged').length, 'server')}.`),
    ...(applied.backup === undefined ? [] : [`Copies of the sources are in ${shortPath(applied.backup)}.`]),
    hint('To give them to an AI tool', 'connect CLIENT'),
  ]);
}

/** The home folder and the top of a drive are where a shell starts, not projects. */
function workingProject(): string[] {
  const folder = canonicalPath(workingDirectory());
  const isHome = folderKey(folder) === folderKey(canonicalPath(homedir()));
  return isHome || folder === dirname(folder) ? [] : [folder];
}

function named(servers: ImportCandidate[], names: string[], flag: string): ImportCandidate[] {
  const isCalled = ({ name, slug, key }: ImportCandidate, wanted: string): boolean =>
    [name, slug, key].includes(wanted);
  const unknown = names.find((name) => !servers.some((server) => isCalled(server, name)));
  if (unknown === undefined) return servers.filter((server) => names.some((name) => isCalled(server, name)));
  throw new HubError('not-found', `${flag} names "${unknown}", which was not found. See what is with --dry-run.`);
}

function reportLines({ servers, problems }: ImportReport): Line[] {
  const bySource = new Map<string, Span[][]>();
  for (const { source, scope, status, name, slug, summary, notes } of servers) {
    const title = shortPath(source) + (scope === undefined ? '' : `, for ${shortPath(scope)}`);
    const rows = bySource.get(title) ?? [];
    bySource.set(title, rows);
    rows.push([STATUSES[status], name === slug ? slug : `${name} → ${slug}`, summary]);
    rows.push(...notes.map((note) => ['', '', warn(note)]));
  }
  // A command is never cut short: it is what the user agrees to run.
  const sections = [...bySource].flatMap(([title, rows]) => [bold(title), ...indent(align(rows)), '']);
  const isShownAsNote = ({ file, message }: Problem): boolean =>
    servers.some(({ source, notes }) => source === file && notes.some((note) => message.endsWith(note)));
  const advice = 'A conflict is kept beside its rival under another name, unless --overwrite names it.';
  return [
    ...sections,
    ...problems.filter((problem) => !isShownAsNote(problem)).map(problemLine),
    ...(servers.some(({ status }) => status === 'conflict') ? [advice] : []),
  ];
}

/** Servers from a repository's own files run only once the user has named them or their project. */
function leftOutLines(servers: ImportCandidate[]): Line[] {
  const leftOut = servers.filter(({ optIn, status }) => optIn && status !== 'unchanged');
  return [...new Set(leftOut.map(({ source }) => source))].map((source) =>
    hint(`Left out, as you have not approved ${shortPath(source)}. To take it`, `import ${shellWord(source)}`),
  );
}

function nothingToDo({ servers }: ImportReport, files: string[]): Line[] {
  if (servers.length === 0 && files.length > 0) return ['Nothing was imported.'];
  if (servers.length === 0) return [hint('No MCP servers were found. To try a harmless one', 'demo')];
  return servers.every(({ status }) => status === 'unchanged') ? ['The hub already has all of these.'] : [];
}
