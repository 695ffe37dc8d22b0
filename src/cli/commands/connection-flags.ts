import { existsSync } from 'node:fs';
import { InvalidArgumentError, Option, type Command } from 'commander';
import {
  authSchema,
  connectionSchema,
  stdioConnectionSchema,
  type Auth,
  type Connection,
  type Variables,
} from '../../model/connection';
import { parseInput } from '../../model/errors';
import { formatTemplate } from '../../model/template';
import { given, parsePairs, repeatable, wholeNumber } from '../arguments';
import { absolutePath } from '../paths';

interface StdioFlags {
  env?: string[];
  unsetEnv?: string[];
  dotenv?: string | false;
  cwd?: string | false;
  inheritEnv?: string;
  passEnv?: string[];
}

interface RemoteFlags {
  header?: string[];
  unsetHeader?: string[];
  auth?: Auth['type'] | 'auto';
  bearer?: string;
  clientId?: string;
  clientSecret?: string;
  oauthScope?: string[];
  callbackPort?: number;
}

export interface ConnectionFlags extends StdioFlags, RemoteFlags {
  transport?: Connection['transport'];
}

const STDIO_FLAGS: (keyof StdioFlags)[] = ['env', 'unsetEnv', 'dotenv', 'cwd', 'inheritEnv', 'passEnv'];
const REMOTE_FLAGS: (keyof RemoteFlags)[] = [
  'header',
  'unsetHeader',
  'auth',
  'bearer',
  'clientId',
  'clientSecret',
  'oauthScope',
  'callbackPort',
];

export function addConnectionFlags(command: Command, { editing }: { editing: boolean }): void {
  const words = repeatable(String);
  const undo = (flags: string, description: string): Option => new Option(flags, description).hideHelp(!editing);
  const inheritance = stdioConnectionSchema.shape.inheritEnv.unwrap().options;
  const authTypes = ['auto', 'bearer', 'oauth', 'client-credentials', 'none'];
  command
    .addOption(
      new Option('--transport <kind>', 'default: http for a URL, else stdio').choices(['stdio', 'http', 'sse']),
    )
    .optionsGroup('For a command:')
    .option('-e, --env <NAME=VALUE>', 'set a variable', words)
    .addOption(undo('--unset-env <name>', 'drop one').argParser(words))
    // Node takes `--env-file` for its own flag even after the script's name, and obeys that file's NODE_OPTIONS.
    .option('--dotenv <file>', 'read variables from a file', pathTemplate)
    .addOption(undo('--no-dotenv', 'read none'))
    .option('--cwd <dir>', "where it runs (default: the caller's project)", pathTemplate)
    .addOption(undo('--no-cwd', "run in the caller's project"))
    .addOption(
      new Option('--inherit-env <amount>', "how much of the caller's environment it gets").choices(inheritance),
    )
    .option('--pass-env <name>', 'pass this variable on in any case', words)
    .optionsGroup('For a URL:')
    .option('-H, --header <NAME: VALUE>', 'send a header', words)
    .addOption(undo('--unset-header <name>', 'drop one').argParser(words))
    .addOption(new Option('--auth <kind>', 'auto offers OAuth if the server asks').choices(authTypes))
    .option('--bearer <token>', 'send a bearer token, such as ${vault:NAME} or ${env:NAME}')
    .option('--client-id <id>', 'a pre-registered OAuth client')
    .option('--client-secret <secret>', 'its secret')
    .option('--oauth-scope <scope>', 'ask for this OAuth scope', words)
    .option('--callback-port <port>', 'the port of its registered redirect URL', wholeNumber(1, 65535));
}

/** The connection that a command line or URL and the flags describe. What they leave out is taken from `saved`. */
export function connectionFrom(target: string[], flags: ConnectionFlags, saved?: Connection): Connection {
  const [first, ...rest] = target;
  if (first === undefined && !saved) {
    throw new InvalidArgumentError('Say what to run or reach: "-- COMMAND ARGS…" or a URL, after the name.');
  }
  const isUrl = first === undefined ? saved?.transport !== 'stdio' : /^https?:\/\//i.test(first);
  const remote = flags.transport === undefined ? isUrl : flags.transport !== 'stdio';
  const stray = (remote ? STDIO_FLAGS : REMOTE_FLAGS).find((flag) => flags[flag] !== undefined);
  if (stray) {
    const flag = stray.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
    throw new InvalidArgumentError(`--${flag} is for a service that ${remote ? 'runs a command' : 'has a URL'}.`);
  }
  if (remote && rest.length > 0) throw new InvalidArgumentError('A URL takes no further arguments.');
  if (first !== undefined) (remote ? assertUrl : assertCommand)(first);
  return parseInput(connectionSchema, remote ? remoteFields(first, flags, saved) : stdioFields(target, flags, saved));
}

/** These errors quote nothing, as a URL or a command line may hold a secret. */
function assertUrl(url: string): void {
  if (url.includes('${') || (/^https?:/i.test(url) && URL.canParse(url))) return;
  throw new InvalidArgumentError('That is not a URL. Give a whole one, such as https://example.com/mcp.');
}

function assertCommand(command: string): void {
  if (existsSync(command)) return;
  if (/^(\w{2,}:\/\/|(localhost|[\w-]+(\.[\w-]+)+)(:\d+|\/))/.test(command)) {
    throw new InvalidArgumentError('A URL must start with https:// or http://, and a relative path with ./');
  }
  if (/^[\w.-]+ /.test(command)) {
    throw new InvalidArgumentError('Give the command and its arguments as separate words, after --, with no quotes.');
  }
}

function stdioFields(target: string[], flags: StdioFlags, saved: Connection | undefined): object {
  const base = saved?.transport === 'stdio' ? saved : undefined;
  const [command, ...args] = flags.cwd
    ? target
    : target.map((word, index) => (isRelativePath(word, index) ? pathTemplate(word) : word));
  // In `node server.js` the script can be found only from here, but rewriting a bare word might change its meaning.
  const here = args.some(namesFileHere) ? pathTemplate('.') : undefined;
  return {
    ...base,
    transport: 'stdio',
    ...(command !== undefined && { command, args }),
    ...given({ inheritEnv: flags.inheritEnv, passEnv: flags.passEnv }),
    env: without({ ...base?.env, ...parsePairs(flags.env, '--env') }, flags.unsetEnv),
    envFile: (flags.dotenv ?? base?.envFile) || undefined,
    cwd: (flags.cwd ?? base?.cwd ?? here) || undefined,
  };
}

function remoteFields(url: string | undefined, flags: ConnectionFlags, saved: Connection | undefined): object {
  const base = saved?.transport === 'stdio' ? undefined : saved;
  const added = Object.entries(parsePairs(flags.header, '--header', /[:=]/)).map(
    ([name, value]) => [name, value.trim()] as const,
  );
  const dropped = [...(flags.unsetHeader ?? []), ...added.map(([name]) => name)].map((name) => name.toLowerCase());
  const kept = Object.entries(base?.headers ?? {}).filter(([name]) => !dropped.includes(name.toLowerCase()));
  return {
    transport: flags.transport ?? base?.transport ?? 'http',
    url: url ?? base?.url,
    headers: Object.fromEntries([...kept, ...added]),
    auth: authFrom(flags, base?.auth),
  };
}

function authFrom(flags: RemoteFlags, saved: Auth | undefined): Auth | undefined {
  const { bearer: token, clientId, clientSecret, oauthScope: scopes, callbackPort } = flags;
  const fields = given({ token, clientId, clientSecret, scopes, callbackPort });
  if (Object.keys(fields).length === 0 && (flags.auth ?? 'auto') === 'auto') return flags.auth ? undefined : saved;

  const oauthType = saved?.type === 'client-credentials' ? saved.type : 'oauth';
  const implied = token === undefined ? oauthType : 'bearer';
  const type = flags.auth === undefined || flags.auth === 'auto' ? implied : flags.auth;
  const auth = authSchema.safeParse({ ...(saved?.type === type && saved), ...fields, type });
  if (auth.success) return auth.data;
  throw new InvalidArgumentError(`--auth ${type} ${AUTH_FLAGS[type]}.`);
}

const AUTH_FLAGS: Record<Auth['type'], string> = {
  bearer: 'needs --bearer, and takes no OAuth flags',
  oauth: 'takes no --bearer',
  'client-credentials': 'needs --client-id, and takes no --bearer or --callback-port',
  none: 'takes no credentials',
};

function without(variables: Variables, names: string[] = []): Variables {
  return Object.fromEntries(Object.entries(variables).filter(([name]) => !names.includes(name)));
}

/** A path that starts with a reference, such as `${project}/.env`, is left for the hub to resolve. */
function pathTemplate(path: string): string {
  if (path.startsWith('${')) return path;
  const [, plain = '', references = ''] = /^(.*?)(\$\{.*)?$/s.exec(path) ?? [];
  const separator = references && /[\\/]$/.test(plain) ? plain.slice(-1) : '';
  return formatTemplate([absolutePath(plain)]) + separator + references;
}

function isRelativePath(word: string, index: number): boolean {
  return /^\.\.?($|[\\/])/.test(word) || (index === 0 && /^[\w.-]+[\\/]/.test(word));
}

function namesFileHere(word: string): boolean {
  return /^\w[\w\\/ -]{0,200}\.\w+$/.test(word) && existsSync(word);
}
