import { parse as splitWords } from 'shell-quote';
import type { Auth, Connection, RemoteConnection } from '../../model/connection';
import { isJsonObject } from '../../model/mcp';
import { serviceDraftSchema, type ServiceDraft } from '../../model/service';
import { slugify } from '../../model/slug';
import { formatReference } from '../../model/template';
import type { ClientDescription } from '../description';
import { EntryError, type Fields } from './fields';

/** Every tool's spelling is understood in every file, since people copy entries from one to another. */
const TRANSPORTS = new Map<string, Connection['transport']>([
  ['stdio', 'stdio'],
  ['local', 'stdio'],
  ['http', 'http'],
  ['streamablehttp', 'http'],
  ['remote', 'http'],
  ['sse', 'sse'],
]);
const URL_KEYS = ['httpUrl', 'url', 'serverUrl'];
const AUTO_APPROVAL_KEYS = ['autoApprove', 'alwaysAllow', 'trust'];

export function looksLikeEntry(value: unknown): boolean {
  return isJsonObject(value) && ['command', ...URL_KEYS].some((key) => key in value);
}

/** Turns one entry into a service that behaves as it does in its own tool. Throws an `EntryError`. */
export function readEntry(name: string, fields: Fields, client: ClientDescription): ServiceDraft {
  const { keys } = client;
  const draft = serviceDraftSchema.parse({ slug: slugify(name), connection: readConnection(fields, client) });
  const description = fields.text('description');
  if (description) draft.description = description;
  const [disabled, enabled] = [fields.flag('disabled'), fields.flag('enabled')];
  draft.enabled = disabled !== true && enabled !== false;

  const timeoutMs = fields.milliseconds(keys.timeout);
  const startTimeoutMs = fields.milliseconds(keys.startTimeout);
  draft.limits = { ...(timeoutMs && { timeoutMs }), ...(startTimeoutMs && { startTimeoutMs }) };

  const allowed = keys.allowedTools ? readToolNames(fields, keys.allowedTools) : undefined;
  const blocked = (keys.blockedTools && readToolNames(fields, keys.blockedTools)) || [];
  if (allowed && !allowed.includes('*')) draft.allowedTools = allowed;
  // In the tools an empty list allows nothing. In the hub it would allow everything.
  if (allowed?.length === 0) blocked.push('*');
  draft.toolRules = Object.fromEntries(blocked.map((tool) => [tool, 'block']));

  client.read?.(fields, draft);
  for (const key of AUTO_APPROVAL_KEYS) {
    const value = fields.take(key);
    if (value === true || (Array.isArray(value) && value.length > 0)) {
      fields.remark([key], `"${key}" is not carried over: ${client.name} will ask again before it runs these tools.`);
    }
  }
  fields.reportRest();
  return draft;
}

/** A list, or as Copilot CLI's own prompt takes them, names with commas between. */
function readToolNames(fields: Fields, key: string): string[] | undefined {
  return typeof fields.peek(key) === 'string' ? (fields.text(key)?.match(/[^\s,]+/g) ?? undefined) : fields.texts(key);
}

function readConnection(fields: Fields, client: ClientDescription): Connection {
  const declared = readType(fields);
  const urlKey = URL_KEYS.find((key) => fields.peek(key));
  if (declared === 'stdio' || (!declared && fields.peek('command'))) return readStdio(fields, client);
  if (!urlKey) throw new EntryError([], declared ? 'It has no "url".' : 'It has neither a "command" nor a "url".');

  const url = fields.template(urlKey)?.trim() ?? '';
  if (!/^(https?:\/\/|\$\{)/i.test(url)) {
    throw new EntryError([urlKey], `"${urlKey}" must start with http:// or https://; the hub has no other transport.`);
  }
  const transport = urlKey === 'httpUrl' ? 'http' : (declared ?? client.bareUrl ?? 'http');
  const auth = readOAuth(fields);
  return { transport, url, headers: fields.templates(client.keys.headers), ...(auth && { auth }) };
}

function readType(fields: Fields): Connection['transport'] | undefined {
  const paths = [['type'], ['transportType'], ['transport', 'type'], ['transport']];
  const [path, ...others] = paths.filter((candidate) => typeof fields.peek(...candidate) === 'string');
  const type = path && fields.text(...path);
  if (!path || !type) return undefined;
  for (const other of others) fields.take(...other);
  const transport = TRANSPORTS.get(type.toLowerCase().replaceAll(/[-_\s]/g, ''));
  if (transport) return transport;
  throw new EntryError(path, `The hub has no "${type}" transport. It has stdio, http and sse.`);
}

function readStdio(fields: Fields, client: ClientDescription): Connection {
  // Zed once kept the command, its arguments and its environment in a table of their own.
  const within = isJsonObject(fields.peek('command')) ? ['command'] : [];
  const [command, ...firstArgs] =
    within.length > 0 ? [fields.text('command', 'path') ?? ''] : readCommand(fields, client);
  if (!command?.trim()) throw new EntryError(['command'], 'It has no "command".');
  const args = [...firstArgs, ...(fields.texts(...within, 'args') ?? [])];
  const { keys } = client;
  const envFile = keys.envFile && fields.template(keys.envFile);
  const cwd = keys.cwd && fields.template(keys.cwd);
  const isDefaultCwd = !cwd || ['.', './', formatReference({ kind: 'project' })].includes(cwd);
  return {
    transport: 'stdio',
    command: fields.translate(command.trim(), ['command']),
    args: args.map((arg) => fields.translate(arg, ['args'])),
    env: fields.templates(...within, keys.env),
    ...(envFile && { envFile }),
    ...(!isDefaultCwd && { cwd }),
    inheritEnv: client.inheritEnv,
    passEnv: [],
  };
}

function readCommand(fields: Fields, client: ClientDescription): string[] {
  if (Array.isArray(fields.peek('command'))) return fields.texts('command') ?? [];
  const command = fields.text('command')?.trim() ?? '';
  // A path may have spaces in it; a bare program name has none.
  if (!/^[\w.-]+ +\S/.test(command)) return [command];
  const words = client.splitsCommand ? wordsOf(command) : undefined;
  if (words) return words;
  fields.remark(['command'], '"command" is run as one program name, spaces and all. Move its arguments to "args".');
  return [command];
}

/** A command line's words, with its variables left as they are. Undefined if only a shell could run it. */
export function wordsOf(line: string): string[] | undefined {
  // A backslash in a Windows path is no escape.
  const escape = /[A-Za-z]:\\/.test(line) ? '^' : '\\';
  try {
    const words = splitWords(line, (name) => (name ? `\${${name}}` : '$'), { escape })
      .filter((word) => typeof word === 'string' || !('comment' in word))
      .map((word) => (typeof word !== 'string' && 'pattern' in word ? word.pattern : word));
    return words.every((word) => typeof word === 'string') ? words : undefined;
  } catch {
    return undefined;
  }
}

function readOAuth(fields: Fields): RemoteConnection['auth'] {
  if (typeof fields.peek('oauth') === 'boolean') return fields.flag('oauth') ? undefined : { type: 'none' };
  if (fields.flag('oauth', 'enabled') === false) return undefined;
  const first = (...keys: string[]): string | undefined =>
    keys.map((key) => fields.template('oauth', key)).find(Boolean);
  const port = Number(first('callbackPort', 'callback_port'));
  return oauthClient({
    clientId: first('clientId', 'client_id'),
    clientSecret: first('clientSecret', 'client_secret'),
    scopes: readScopes(fields, 'oauth', 'scopes') ?? readScopes(fields, 'oauth', 'scope'),
    callbackPort: Number.isInteger(port) && port > 0 && port < 65536 ? port : undefined,
  });
}

export function readScopes(fields: Fields, ...path: string[]): string[] | undefined {
  if (typeof fields.peek(...path) !== 'string') return fields.texts(...path);
  return fields.text(...path)?.match(/\S+/g) ?? undefined;
}

type OAuthSettings = Omit<Extract<Auth, { type: 'oauth' }>, 'type'>;

/** Undefined if nothing is set, so that the default applies. */
function oauthClient(settings: OAuthSettings): Auth | undefined {
  const given = Object.entries(settings).filter(([, value]) => value !== undefined);
  return given.length > 0 ? { type: 'oauth', ...Object.fromEntries(given) } : undefined;
}

/** For tools that keep OAuth settings outside `oauth`. */
export function addOAuth({ connection }: ServiceDraft, settings: OAuthSettings): void {
  const auth = oauthClient(settings);
  if (auth && connection.transport !== 'stdio') connection.auth = { ...connection.auth, ...auth };
}
