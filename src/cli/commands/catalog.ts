import { InvalidArgumentError, type Command } from 'commander';
import { describeConnection, type Variables } from '../../model/connection';
import type { Listing } from '../../model/control/listings';
import { HubError } from '../../model/errors';
import { existingFolder, parsePairs, repeatable, yesOption } from '../arguments';
import type { Session } from '../session';
import { oneLine, shellWord } from '../terminal/format';
import { ask, hasTerminal } from '../terminal/prompt';
import { details, table } from '../terminal/table';
import { bold, hint, type Line } from '../terminal/text';
import { reportAdded } from './service-view';

interface AddOptions {
  search?: string;
  cursor?: string;
  as?: string;
  value?: string[];
  scope?: string[];
  yes?: boolean;
}

export function addCatalogCommands(program: Command, cli: Session): void {
  program
    .command('demo')
    .description('add a harmless service to try things on')
    .action(async () => {
      const service = await cli.call('service.addDemo', {});
      reportAdded(cli, service, hint('To make a first call', `call ${service.slug}.greet`));
    });

  const catalog = program.command('catalog').description('add a ready-made server, or one from the MCP Registry');

  catalog
    .command('list', { isDefault: true })
    .description('show the ready-made entries')
    .action(async () => {
      const listings = await cli.call('listing.featured', {});
      cli.report(listings, [...listingTable(listings), '', hint('To add one', 'catalog add NAME')]);
    });

  catalog
    .command('search')
    .description('search the MCP Registry')
    .argument('<query...>')
    .option('--cursor <cursor>', 'go on from an earlier page')
    .action(async (words: string[], { cursor }: { cursor?: string }) => {
      const query = words.join(' ');
      const page = await cli.call('listing.search', { query, cursor });
      const quoted = JSON.stringify(query);
      const samePage = cursor === undefined ? '' : ` --cursor ${shellWord(cursor)}`;
      cli.report(page, [
        ...(page.listings.length === 0
          ? [`Nothing on this page of the Registry matches ${quoted}.`]
          : [
              ...listingTable(page.listings),
              '',
              hint('To add one', `catalog add NAME --search ${shellWord(query)}${samePage}`),
            ]),
        ...(page.nextCursor === undefined
          ? []
          : [hint('For more', `catalog search ${shellWord(query)} --cursor ${shellWord(page.nextCursor)}`)]),
      ]);
    });

  catalog
    .command('add')
    .description('add an entry as a service, after showing what it runs')
    .argument('<name>', 'as `catalog list` or `catalog search` shows it')
    .option('--search <query>', 'take it from these results of the MCP Registry')
    .option('--cursor <cursor>', 'on this page of them')
    .option('--as <slug>', 'give the service another name')
    .option('--value <NAME=VALUE>', 'a value that it needs (default: ask)', repeatable(String))
    .option('--scope <dir>', 'limit it to this folder', repeatable(existingFolder))
    .addOption(yesOption())
    .action((name: string, options: AddOptions) => addListing(cli, name, options));
}

async function addListing(cli: Session, name: string, options: AddOptions): Promise<void> {
  const listing = await findListing(cli, name, options);
  const values = parsePairs(options.value, '--value');
  const stray = Object.keys(values).find((key) => !listing.inputs.some((input) => input.name === key));
  if (stray !== undefined) {
    const taken = listing.inputs.map((input) => input.name).join(', ') || 'none';
    throw new InvalidArgumentError(`${name} takes no value called ${stray}. It takes: ${taken}.`);
  }

  cli.preview(listingLines(listing));
  if (!(await cli.confirm(`Add ${name}?`, options.yes))) return cli.report({ listing, applied: false }, []);
  if (hasTerminal()) await askForValues(listing, values, options.yes, cli.signal);
  const lacking = listing.inputs.filter((input) => isNeeded(input) && !values[input.name]);
  if (lacking.length > 0) {
    const flags = lacking.map((input) => `--value ${input.name}=…`).join(' ');
    throw new HubError('needs-value', `${name} needs a value. Answer on a terminal, or add: ${flags}`);
  }
  const renamed = { ...listing, slug: options.as ?? listing.slug };
  reportAdded(cli, await cli.call('listing.install', { listing: renamed, values, scopes: options.scope }));
}

async function findListing(cli: Session, name: string, { search, cursor }: AddOptions): Promise<Listing> {
  const listings =
    search === undefined
      ? await cli.call('listing.featured', {})
      : (await cli.call('listing.search', { query: search, cursor })).listings;
  const named = listings.find((listing) => nameOf(listing, listings) === name);
  if (named) return named;
  const command = search === undefined ? 'catalog list' : `catalog search ${shellWord(search)}`;
  throw new HubError('not-found', `There is no entry "${name}". See the names with: patchbay ${command}`);
}

/** Publishers may choose the same slug, so entries that share one are numbered. */
function nameOf(listing: Listing, all: Listing[]): string {
  const rivals = all.filter(({ slug }) => slug === listing.slug);
  return rivals.length > 1 ? `${listing.slug}.${rivals.indexOf(listing) + 1}` : listing.slug;
}

async function askForValues(
  listing: Listing,
  values: Variables,
  yes: boolean | undefined,
  signal: AbortSignal,
): Promise<void> {
  for (const input of listing.inputs) {
    const needed = isNeeded(input);
    if (Object.hasOwn(values, input.name) || (yes && !needed)) continue;
    const notes = [input.secret && 'hidden', !needed && `Enter for ${input.default ?? 'none'}`].filter(Boolean);
    const question = `${input.name}${notes.length > 0 ? ` (${notes.join('; ')})` : ''}:`;
    const answer = await ask(question, signal, { hidden: input.secret });
    if (answer !== '') values[input.name] = answer;
  }
}

function isNeeded(input: Listing['inputs'][number]): boolean {
  return input.required && input.default === undefined;
}

function listingTable(listings: Listing[]): Line[] {
  return table(listings, {
    name: (listing) => nameOf(listing, listings),
    title: ({ title }) => title,
    version: ({ version }) => version,
    description: ({ description }) => oneLine(description),
  });
}

function listingLines({ title, description, homepage, connection, inputs }: Listing): Line[] {
  const stdio = connection.transport === 'stdio';
  const settings = Object.entries(stdio ? connection.env : connection.headers);
  return [
    bold(title),
    ...details({
      About: oneLine(description),
      Homepage: homepage,
      [stdio ? 'Runs' : 'Connects to']: describeConnection(connection),
      [stdio ? 'Variables' : 'Headers']: settings.map(([name, value]) => `${name}=${value}`),
      Takes: inputs.map(
        ({ name, required, description }) => `${name}${required ? '' : ' (optional)'}: ${oneLine(description)}`,
      ),
    }),
    '',
  ];
}
