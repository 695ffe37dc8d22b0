import { commands } from 'vscode';
import { describeConnection } from '../../model/connection';
import type { Listing } from '../../model/control/listings';
import type { ServiceInfo } from '../../model/control/services';
import type { App } from '../app';
import { count, dotted, lines, plain, shorten } from '../text';
import { command, confirm, notify, reportError, withProgress } from '../ui/messages';
import { askText, type Choice, pickOne } from '../ui/prompts';
import { type Commands, pickScope } from './targets';

type Step = () => unknown;

export const addServiceCommands: Commands = {
  addService,
  searchRegistry,
  addServiceManually: ({ webviews }) => webviews.openServiceForm(),
  addDemo: async (app) => tryOut(app, await app.hub.call('service.addDemo', {})),
};

async function addService(app: App): Promise<void> {
  const featured = await app.hub.call('listing.featured', {});
  const step = await pickOne<Step>(
    'Add Service',
    [
      { label: 'Search the MCP Registry…', value: command('searchRegistry'), icon: 'search' },
      { label: 'Enter a Command or URL…', value: command('addServiceManually'), icon: 'edit' },
      { label: 'Demo', value: command('addDemo'), icon: 'beaker', description: 'Built in, and needs nothing' },
      ...featured.map((listing) => ({ ...listingChoice(app, listing), group: 'Catalog' })),
    ],
    'Choose a server',
  );
  await step();
}

async function searchRegistry(app: App): Promise<void> {
  const { mcpRegistryUrl } = await app.hub.call('settings.get', {});
  const query = await askText('Search the MCP Registry', `Your words are sent to ${new URL(mcpRegistryUrl).host}.`);

  const showPage = async (earlier: Listing[], cursor?: string): Promise<unknown> => {
    const { listings, nextCursor } = await withProgress('Searching the MCP Registry', (signal) =>
      app.hub.call('listing.search', { query, cursor }, signal),
    );
    const found = [...earlier, ...listings];
    if (found.length === 0 && !nextCursor) {
      return notify('info', `The MCP Registry has nothing for "${query}".`, {
        'Search Again': command('searchRegistry'),
      });
    }
    const choices = found.map((listing) => listingChoice(app, listing));
    if (nextCursor) {
      choices.push({ label: 'More Results…', value: () => showPage(found, nextCursor), icon: 'ellipsis' });
    }
    return (await pickOne(`MCP Registry: ${query}`, choices, 'Anyone can publish here, so check who made a server'))();
  };
  await showPage([]);
}

function listingChoice(app: App, listing: Listing): Choice<Step> {
  return {
    label: listing.title,
    value: () => install(app, listing),
    description: dotted(listing.version, shorten(listing.description, 200)),
    detail: describeConnection(listing.connection),
  };
}

async function install(app: App, listing: Listing): Promise<void> {
  const { title, connection, homepage, inputs } = listing;
  const isLocal = connection.transport === 'stdio';
  // Variables and headers decide what runs as much as the command does, so they are shown with it.
  const extras = Object.entries(isLocal ? connection.env : connection.headers).map(([name, value]) =>
    plain(`${name}${isLocal ? '=' : ': '}${value}`),
  );
  const exactly = lines(plain(describeConnection(connection)), ...extras);
  const lead = isLocal ? 'Patchbay will run this on your machine:' : 'Patchbay will connect to:';
  await confirm(`Add ${title}?`, [lead, exactly, plain(homepage ?? '')].join('\n\n').trim(), 'Add');

  const values: Record<string, string> = {};
  for (const { name, description, secret, required, default: preset } of inputs) {
    const prompt = dotted(description, !required && 'Optional', secret && 'Kept in the vault');
    const value = await askText(`${title}: ${name}`, prompt, { password: secret, optional: !required, value: preset });
    if (value) values[name] = value;
  }
  const scopes = await pickScope(app, `Add ${title}`);
  await tryOut(app, await app.hub.call('listing.install', { listing, values, scopes }));
}

/** Starts a new service once, so that a wrong value or a needed sign-in shows now, not in an agent's first call. */
async function tryOut({ hub, workspace }: App, service: ServiceInfo): Promise<void> {
  await commands.executeCommand('patchbay.services.focus');
  try {
    const catalog = await withProgress(`Starting ${service.slug}`, (signal) =>
      hub.call('service.catalog', { ...workspace.refer(service), connect: true }, signal),
    );
    const added = `Added ${service.slug}, with ${count(catalog?.tools.length ?? 0, 'tool')}.`;
    notify('info', added, { 'Call a Tool': command('callTool') });
  } catch (error) {
    reportError(error, { service: service.id });
  }
}
