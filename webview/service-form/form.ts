import { type Auth, type Connection, type StdioConnection, stdioConnectionSchema } from '../../src/model/connection';
import type { JsonObject } from '../../src/model/mcp';
import { type ServiceDraft, serviceDraftSchema, type ServiceLimits } from '../../src/model/service';

export type Pair = [name: string, value: string];
export type NumericLimit = Exclude<keyof ServiceLimits, 'keepWhileConnected' | 'retryIdempotent'>;

/** Both transports' fields, so that switching loses nothing. */
interface ConnectionFields {
  transport: Connection['transport'];
  command: string;
  /** A row that was added and never typed in is no argument, unlike one that is empty. */
  args: (string | undefined)[];
  env: Pair[];
  envFile: string;
  cwd: string;
  inheritEnv: StdioConnection['inheritEnv'];
  passEnv: string[];
  url: string;
  headers: Pair[];
  authType: Auth['type'] | 'automatic';
  token: string;
  clientId: string;
  clientSecret: string;
  oauthScopes: string;
  callbackPort: string;
}

/** A service while it is being typed. */
export interface ServiceForm extends Omit<ServiceDraft, 'connection' | 'description'>, ConnectionFields {
  description: string;
  /** Tells an allow-list that was trimmed to nothing from no restriction, which an empty list means when saved. */
  restricted: boolean;
  /** Limits that were typed over, in the units shown. */
  limitTexts: Partial<Record<NumericLimit, string>>;
}

/** By field name. Those of `limits` go by their own names. */
export type FormErrors = Record<string, string>;

export interface SectionProps {
  form: ServiceForm;
  errors: FormErrors;
  change: (fields: Partial<ServiceForm>) => void;
}

/** Passes over the fields that only the form has. */
const draftInFormSchema = serviceDraftSchema.strip();

const LOCAL_DEFAULTS = stdioConnectionSchema.parse({ transport: 'stdio', command: '-' });

export function blankForm(): ServiceForm {
  return { ...formOf(serviceDraftSchema.parse({ slug: 'new', connection: LOCAL_DEFAULTS })), slug: '', command: '' };
}

export function formOf({ connection, description = '', ...rest }: ServiceDraft): ServiceForm {
  const restricted = rest.allowedTools.length > 0;
  return { ...rest, ...connectionFields(connection), description, restricted, limitTexts: {} };
}

function connectionFields(connection: Connection): ConnectionFields {
  const local = connection.transport === 'stdio' ? connection : { ...LOCAL_DEFAULTS, command: '' };
  const remote = connection.transport === 'stdio' ? undefined : connection;
  const auth = remote?.auth;
  const client = auth?.type === 'oauth' || auth?.type === 'client-credentials' ? auth : undefined;
  return {
    ...local,
    transport: connection.transport,
    env: Object.entries(local.env),
    envFile: local.envFile ?? '',
    cwd: local.cwd ?? '',
    url: remote?.url ?? '',
    headers: Object.entries(remote?.headers ?? {}),
    authType: auth?.type ?? 'automatic',
    token: auth?.type === 'bearer' ? auth.token : '',
    clientId: client?.clientId ?? '',
    clientSecret: client?.clientSecret ?? '',
    oauthScopes: client?.scopes?.join(' ') ?? '',
    callbackPort: auth?.type === 'oauth' ? String(auth.callbackPort ?? '') : '',
  };
}

/** A saved service keeps its name, scope and policy, as they have been edited: only how to reach it is replaced. */
export function withConnection(form: ServiceForm, connection: Connection): ServiceForm {
  const fields = connectionFields(connection);
  // A README says nothing of inherited variables, and must not widen them out of sight.
  const { inheritEnv, passEnv } = fields.inheritEnv === 'all' ? form : fields;
  return { ...form, ...fields, inheritEnv, passEnv };
}

/** Fills in a new service. What the user has typed since the `earlier` paste stays, but for how to reach the server. */
export function withPaste(form: ServiceForm, draft: ServiceDraft, earlier: ServiceDraft | undefined): ServiceForm {
  const untouched: JsonObject = { ...(earlier ? formOf(earlier) : blankForm()) };
  const typed = Object.entries(form).filter(([field, value]) => !isSame(value, untouched[field]));
  const pasted = formOf(draft);
  // Ticks were chosen among the last server's tools.
  const ticks = earlier?.slug !== draft.slug && { restricted: pasted.restricted, allowedTools: pasted.allowedTools };
  return withConnection({ ...pasted, ...Object.fromEntries(typed), ...ticks }, draft.connection);
}

/** Durations are stored in milliseconds and shown in seconds. */
export function unitOf(limit: string): number {
  return limit.endsWith('Ms') ? 1000 : 1;
}

export function readService(form: ServiceForm): { draft?: ServiceDraft; errors: FormErrors } {
  const typedLimits = Object.entries(form.limitTexts).map(
    ([name, text]) => [name, toNumber(text, unitOf(name))] as const,
  );
  const parsed = draftInFormSchema.safeParse({
    ...form,
    slug: form.slug.trim(),
    description: form.description.trim() || undefined,
    connection: connectionOf(form),
    allowedTools: form.restricted ? form.allowedTools : [],
    limits: { ...form.limits, ...Object.fromEntries(typedLimits) },
  });
  const issues = parsed.error?.issues.map(({ path, message, code }) => {
    const field = String(path.at(-1));
    return [field, path[0] === 'limits' || field === 'callbackPort' ? numberHint(field, code) : message] as const;
  });
  const errors = { ...Object.fromEntries(issues ?? []), ...omissionsIn(form) };
  return { draft: Object.keys(errors).length === 0 ? parsed.data : undefined, errors };
}

/** Only what the user changed, so that saving undoes nothing that was changed elsewhere meanwhile. */
export function changesBetween(before: JsonObject, after: JsonObject): JsonObject {
  const changed = Object.keys(serviceDraftSchema.shape).filter((field) => !isSame(before[field], after[field]));
  // The hub lifts an allow-list only when it is told to restore the default.
  const isCleared = (value: unknown): boolean => value === undefined || (Array.isArray(value) && value.length === 0);
  return Object.fromEntries(changed.map((field) => [field, isCleared(after[field]) ? null : after[field]]));
}

function isSame(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** The schema's own messages would give a duration's bounds in milliseconds. */
function numberHint(field: string, code: string): string {
  if (code === 'invalid_type') return `Enter a ${unitOf(field) === 1 ? 'whole ' : ''}number.`;
  return code === 'too_small' ? 'This is too small.' : 'This is too large.';
}

function omissionsIn(form: ServiceForm): FormErrors {
  const local = form.transport === 'stdio';
  const pairs = filled(local ? form.env : form.headers).map(([name]) => (local ? name : name.toLowerCase()));
  const twice = pairs.find((name, index) => pairs.indexOf(name) !== index);
  const checks: [field: string, wrong: boolean, message: string][] = [
    ['slug', !form.slug.trim(), 'Give the service a name, such as github.'],
    ['command', local && !form.command.trim(), 'Enter the program to run, such as npx.'],
    [
      'url',
      !local && !/^(https?:\/\/\S|\$\{)/i.test(form.url.trim()),
      'Enter a URL that starts with https:// or http://.',
    ],
    ['token', !local && form.authType === 'bearer' && !form.token.trim(), 'Enter the token.'],
    ['clientId', !local && form.authType === 'client-credentials' && !form.clientId.trim(), 'Enter the client ID.'],
    [local ? 'env' : 'headers', pairs.includes(''), 'Give each value a name.'],
    [local ? 'env' : 'headers', Boolean(twice), `${twice} is set twice. Remove one.`],
    ['allowedTools', form.restricted && form.allowedTools.length === 0, 'Tick at least one tool, or allow them all.'],
  ];
  return Object.fromEntries(checks.filter(([, wrong]) => wrong).map(([field, , message]) => [field, message]));
}

function connectionOf(form: ServiceForm): JsonObject {
  const { transport, inheritEnv, passEnv } = form;
  if (transport !== 'stdio') {
    return { transport, url: form.url.trim(), headers: Object.fromEntries(filled(form.headers)), auth: authOf(form) };
  }
  const [envFile, cwd] = [form.envFile.trim() || undefined, form.cwd.trim() || undefined];
  const args = form.args.filter((argument) => argument !== undefined);
  const env = Object.fromEntries(filled(form.env));
  return { transport, command: form.command.trim(), args, env, envFile, cwd, inheritEnv, passEnv };
}

function authOf({
  authType: type,
  token,
  clientId,
  clientSecret,
  oauthScopes,
  callbackPort,
}: ServiceForm): JsonObject | undefined {
  if (type === 'automatic') return undefined;
  if (type === 'none') return { type };
  if (type === 'bearer') return { type, token: token.trim() };
  return {
    type,
    clientId: clientId.trim() || undefined,
    clientSecret: clientSecret.trim() || undefined,
    scopes: oauthScopes.match(/\S+/g) ?? undefined,
    ...(type === 'oauth' && { callbackPort: toNumber(callbackPort, 1) }),
  };
}

function filled(pairs: readonly Pair[]): Pair[] {
  return pairs.map(([name, value]): Pair => [name.trim(), value]).filter(([name, value]) => name || value);
}

function toNumber(text: string, unit: number): number | undefined {
  if (text.trim() === '') return undefined;
  return unit === 1 ? Number(text) : Math.round(Number(text) * unit);
}
