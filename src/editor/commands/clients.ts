import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { env, Uri, window, workspace } from 'vscode';
import type { ClientInfo, ConfigChange } from '../../model/control/clients';
import { HubError } from '../../model/errors';
import type { App } from '../app';
import { tildify } from '../labels';
import { type Actions, command, mention, notify, reportProblems, withProgress } from '../ui/messages';
import { type Choice, pickOne } from '../ui/prompts';
import type { Commands, Target } from './targets';

interface ConnectOptions {
  via: 'stdio' | 'http';
  switchOff: boolean;
}

export const clientCommands: Commands = {
  connect,
  disconnect,
  copyClientConfig,
  exportServices,
  openConfig,
};

async function listClients({ hub, workspace: { folders } }: App): Promise<ClientInfo[]> {
  const clients = await hub.call('client.list', { projects: folders });
  return clients.sort((a, b) => Number(b.found) - Number(a.found));
}

function clientChoice(client: ClientInfo): Choice<ClientInfo> {
  return {
    label: client.name,
    value: client,
    description: client.connection ? 'connected' : tildify(client.configFile),
    group: client.found ? 'On this machine' : 'Not found here',
  };
}

async function chooseClient(
  app: App,
  target: Target,
  title: string,
  must?: 'found' | 'connection',
): Promise<ClientInfo> {
  const clients = (await listClients(app)).filter((client) => !must || client[must]);
  if (clients.length === 0) {
    throw new HubError('not-found', `No AI tool ${must === 'found' ? 'was found on this machine' : 'is connected'}.`);
  }
  return (
    clients.find(({ id }) => id === target.client) ?? pickOne(title, clients.map(clientChoice), 'Choose an AI tool')
  );
}

async function openConfig(app: App, target: Target): Promise<unknown> {
  if (target.file) return window.showTextDocument(Uri.file(target.file));
  const { id: client, name, configFile } = await chooseClient(app, target, "Open an AI Tool's Config", 'found');
  if (existsSync(configFile)) return window.showTextDocument(Uri.file(configFile));
  return notify('info', `${name} has no ${tildify(configFile)} yet. Connecting it makes one.`, {
    Connect: command('connect', { client }),
  });
}

/** Shows a change in the diff editor while the user answers. */
async function preview<Answer>(
  app: App,
  title: string,
  change: ConfigChange,
  choices: Choice<Answer>[],
): Promise<Answer> {
  const name = basename(change.file);
  const diff = await app.documents.compare(
    `${name}: ${title}`,
    { name, text: change.before },
    { name, text: change.after },
  );
  try {
    return await pickOne(title, choices, `Nothing is written to ${tildify(change.file)} until you confirm`);
  } finally {
    await app.documents.close(diff);
  }
}

async function connect(app: App, target: Target): Promise<void> {
  const { id: client, name, connection } = await chooseClient(app, target, 'Connect an AI Tool');
  const run = (options: ConnectOptions, dryRun: boolean): Promise<ConfigChange> =>
    withProgress(`${dryRun ? 'Preparing to connect' : 'Connecting'} ${name}`, (signal) =>
      app.hub.call('client.connect', { client, ...options, dryRun }, signal),
    );

  let options: ConnectOptions = { via: connection?.via ?? 'stdio', switchOff: true };
  for (;;) {
    const change = await run(options, true);
    const next = await preview(app, `Connect ${name}`, change, connectChoices(options, change));
    if (next === 'confirmed') break;
    options = next;
  }

  const { needsSignIn, notes } = await run(options, false);
  const services = (await app.state.listServices()).filter(({ slug }) => needsSignIn.includes(slug));
  const actions: Actions = Object.fromEntries(
    services.slice(0, 3).map(({ id, slug }) => [`Sign In to ${slug}`, command('signIn', id)]),
  );
  if (notes.length > 0) {
    actions['Show Notes'] = () => app.documents.show({ name: `${name} notes.txt`, text: notes.join('\n') });
  }
  notify('info', `${name} is connected. Restart it to load the hub's tools.`, actions);
}

function connectChoices(options: ConnectOptions, change: ConfigChange): Choice<ConnectOptions | 'confirmed'>[] {
  const tick = (on: boolean): string => (on ? 'pass-filled' : 'circle-large-outline');
  const overHttp = options.via === 'http';
  return [
    { label: 'Connect', value: 'confirmed', icon: 'plug', description: 'The file is backed up first' },
    {
      label: 'Switch off the entries that Patchbay now serves',
      value: { ...options, switchOff: !options.switchOff },
      icon: tick(options.switchOff),
      description: options.switchOff ? change.switchedOff.join(', ') || 'on' : 'off: they bypass policy',
      group: 'Options',
    },
    {
      label: 'Use HTTP instead of the bridge',
      value: { ...options, via: overHttp ? 'stdio' : 'http' },
      icon: tick(overHttp),
      description: overHttp ? 'on: a token goes into the file' : 'off',
      group: 'Options',
    },
    ...change.notes.map((note) => ({ label: note, value: options, icon: 'warning', group: 'Notes' })),
  ];
}

async function disconnect(app: App, target: Target): Promise<void> {
  const { id: client, name } = await chooseClient(app, target, 'Disconnect an AI Tool', 'connection');
  const change = await app.hub.call('client.disconnect', { client, dryRun: true });
  await preview(app, `Disconnect ${name}`, change, [
    { label: 'Disconnect', value: true, icon: 'debug-disconnect', detail: change.notes.join(' ') },
  ]);
  await app.hub.call('client.disconnect', { client });
  mention(`Disconnected ${name}`);
}

async function copyClientConfig(app: App): Promise<void> {
  const title = 'Copy Client Config';
  const anyTool = { label: 'Any MCP Client', value: undefined, description: 'The common mcpServers JSON' };
  const client = await pickOne(
    title,
    [anyTool, ...(await listClients(app)).map(clientChoice)],
    'Which tool is it for?',
  );
  const endpoints = [
    { label: 'Any Project', value: undefined, icon: 'globe', description: 'The tool says which folder it works in' },
    { label: 'This Workspace', value: app.workspace.id, icon: 'folder', description: workspace.name },
  ];
  const workspaceId =
    app.workspace.folders.length > 0 ? await pickOne(title, endpoints, 'Where will it work?') : undefined;
  const { agent, text } = await app.hub.call('client.entry', { client: client?.id, workspace: workspaceId });
  await env.clipboard.writeText(text);
  notify('info', `Copied an entry for the new agent "${agent}". Keep its token out of your projects' files.`);
}

async function exportServices(app: App, target: Target): Promise<void> {
  const title = 'Export Services';
  const { id: client, configFile } = await chooseClient(app, target, title);
  const secrets = await pickOne(title, [
    { label: 'Without Secrets', value: false, icon: 'shield' },
    { label: 'With Secrets', value: true, icon: 'warning', description: 'In plain text' },
  ]);
  const { text, problems } = await app.hub.call('client.export', { client, secrets, root: app.workspace.folders[0] });
  // Not an untitled document, which the editor would back up to disk with the secrets in it.
  await app.documents.show({ name: basename(configFile), text });
  reportProblems(app.documents, problems);
}
