import { referencesOf } from '../../model/connection';
import { secretNameSchema } from '../../model/control/credentials';
import type { ServiceInfo } from '../../model/control/services';
import { HubError } from '../../model/errors';
import type { MissingValue } from '../../model/service';
import { formatReference } from '../../model/template';
import type { App } from '../app';
import { openInBrowser, remoteRedirect } from '../browser';
import { confirm, mention, withProgress } from '../ui/messages';
import { askText, pickOne } from '../ui/prompts';
import { type Commands, onService } from './targets';

const STORED = "It is kept in Patchbay's encrypted vault.";

const remoteOnly: [(service: ServiceInfo) => boolean, string] = [
  ({ connection }) => connection.transport !== 'stdio',
  'Only services with a URL sign in, and there are none.',
];

export const credentialCommands: Commands = {
  setCredential: onService({ title: 'Set Credential' }, setCredential),
  signIn: onService({ title: 'Sign In', only: remoteOnly }, signIn),

  signOut: onService({ title: 'Sign Out', only: remoteOnly }, async ({ hub }, { id, slug }) => {
    await hub.call('login.forget', { service: id });
    mention(`Signed out of ${slug}`);
  }),

  completeSignIn: async ({ hub }) => {
    const prompt = 'If the browser could not return here, paste the address that it ended on.';
    await hub.call('login.complete', { callbackUrl: await askText('Complete Sign-In', prompt) });
  },

  setSecret: async ({ hub }) => {
    const name = await askText('Set Secret', 'Its name. A service refers to it as ${vault:NAME}.', {
      validateInput: (value) => secretNameSchema.safeParse(value.trim()).error?.issues[0]?.message,
    });
    await hub.call('secret.set', { name, value: await askText(`Value of ${name}`, STORED, { password: true }) });
    mention(`Stored ${name}`);
  },

  removeSecret: async ({ hub }) => {
    const secrets = await hub.call('secret.list', {});
    if (secrets.length === 0) throw new HubError('not-found', 'The vault holds no secrets.');
    const use = (usedBy: string[]): string => `Used by ${usedBy.join(', ') || 'no service'}`;
    const { name, usedBy } = await pickOne(
      'Remove Secret',
      secrets.map((secret) => ({ label: secret.name, value: secret, description: use(secret.usedBy) })),
    );
    await confirm(`Remove ${name} from the vault?`, `${use(usedBy)}. This cannot be undone.`, 'Remove');
    await hub.call('secret.remove', { name });
  },
};

/** Asks for each value that the service lacks or, if it lacks none, replaces one that it has. */
async function setCredential(app: App, service: ServiceInfo): Promise<void> {
  const { health, slug } = service;
  const wanted = health.missing.length > 0 ? health.missing : await pickStored(service);
  if (wanted.length === 0) return addCredential(app, service);
  for (const missing of wanted) {
    const value = await askText(`${shortName(missing)} for ${slug}`, STORED, { password: true });
    await app.hub.call('service.supply', { ...app.workspace.refer(service), missing, value });
  }
  mention(`Stored the credential of ${slug}`);
}

/** Gives nothing if the user wants a credential that the service does not refer to yet. */
async function pickStored({ slug, connection }: ServiceInfo): Promise<MissingValue[]> {
  const values = new Map<string, MissingValue>();
  for (const to of referencesOf(connection)) {
    if (to.kind === 'vault' || to.kind === 'env') values.set(to.name, { kind: to.kind, name: to.name });
  }
  if (values.size === 0) return [];
  return pickOne(`Set Credential of ${slug}`, [
    ...[...values.values()].map((value) => ({
      label: shortName(value),
      value: [value],
      icon: 'key',
      description: value.kind === 'env' ? 'used where the variable is not set' : 'in the vault',
    })),
    { label: connection.transport === 'stdio' ? 'New variable…' : 'New bearer token…', value: [], icon: 'add' },
  ]);
}

async function addCredential({ hub }: App, { id, slug, connection }: ServiceInfo): Promise<void> {
  const isLocal = connection.transport === 'stdio';
  const key = isLocal ? await askVariableName(slug) : 'Token';
  const name = `${id}/${key}`;
  const prompt = isLocal ? STORED : `It is sent as a bearer token, in place of any sign-in. ${STORED}`;
  await hub.call('secret.set', { name, value: await askText(`${key} for ${slug}`, prompt, { password: true }) });
  const reference = formatReference({ kind: 'vault', name });
  const added = isLocal
    ? { env: { ...connection.env, [key]: reference } }
    : { auth: { type: 'bearer', token: reference } };
  await hub.call('service.update', { service: id, changes: { connection: { ...connection, ...added } } });
  mention(`Stored the credential of ${slug}`);
}

/** The name goes into registry.json, so a pasted `NAME=value` must not pass for one. */
function askVariableName(slug: string): Promise<string> {
  return askText(`Set Credential of ${slug}`, 'The name of the environment variable that it reads.', {
    validateInput: (value) =>
      /^[A-Za-z_][\w.]*$/.test(value.trim()) ? undefined : 'Enter only the name, such as API_KEY.',
  });
}

/** A service's own vault entries start with its id, which means nothing to people. */
function shortName({ name }: MissingValue): string {
  return name.slice(name.lastIndexOf('/') + 1);
}

async function signIn(app: App, service: ServiceInfo): Promise<void> {
  const { hub, workspace } = app;
  await withProgress(`Signing in to ${service.slug}`, async (signal) => {
    const request = { ...workspace.refer(service), redirectUri: await remoteRedirect(app) };
    const { login, authorizationUrl } = await hub.call('login.begin', request, signal);
    if (authorizationUrl && !(await openInBrowser(authorizationUrl))) throw new HubError('cancelled', 'Not opened.');
    await hub.call('login.wait', { login }, signal);
  });
  mention(`Signed in to ${service.slug}`);
}
