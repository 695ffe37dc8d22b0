import { mapTemplates, type Connection, type RemoteConnection } from '../../model/connection';
import type { JsonObject } from '../../model/mcp';
import type { ServiceDraft } from '../../model/service';
import { formatReference, parseTemplate, type Reference } from '../../model/template';
import type { ClientDescription, TimeField } from '../description';
import { offValue } from './toggles';
import { readReferences } from './variables';

/** Is told of each thing that the tool's format cannot say. */
type Report = (message: string) => void;

/** A service as the tool's config would have it. Undefined if the tool cannot run it as it is. */
export function writeEntry(service: ServiceDraft, client: ClientDescription, report: Report): JsonObject | undefined {
  const { name, toggle } = client;
  const type = client.types[service.connection.transport];
  if (type === undefined || (!service.enabled && !toggle)) {
    const lack = type === undefined ? `has no ${service.connection.transport} transport` : 'cannot switch an entry off';
    report(`It is left out: ${name} ${lack}.`);
    return undefined;
  }

  const connection = structuredClone(service.connection);
  if (connection.transport !== 'stdio' && connection.auth?.type === 'bearer') {
    connection.headers.Authorization = `Bearer ${connection.auth.token}`;
    delete connection.auth;
  }
  const lifted = client.liftReferences?.(connection);
  const spelled = mapTemplates(connection, (template, { field }) => spell(template, field, client, report));

  const entry: JsonObject = { ...(type && { type }) };
  const put = (key: string | undefined, value: unknown, what: string): void => {
    if (value === undefined || (typeof value === 'object' && Object.keys(value ?? {}).length === 0)) return;
    if (key) entry[key] = value;
    else report(`${name} has no field for ${what}.`);
  };
  putConnection(spelled, client, put);

  const { keys } = client;
  const toolsUnder = (rule: string): string[] =>
    Object.keys(service.toolRules).filter((tool) => service.toolRules[tool] === rule);
  const putTime = (field: TimeField | undefined, ms: number | undefined, what: string): void =>
    put(field?.key, ms && (field?.unit === 's' ? Math.ceil(ms / 1000) : ms), what);
  put(keys.allowedTools, service.allowedTools, 'its list of allowed tools');
  put(keys.blockedTools, toolsUnder('block'), `its blocked tools (${toolsUnder('block').join(', ')})`);
  put(undefined, toolsUnder('ask'), `its tools that need approval (${toolsUnder('ask').join(', ')})`);
  if ([...service.allowedTools, ...toolsUnder('block')].some((tool) => tool.includes('*'))) {
    report(`Its tool filter has a * in it, which ${name} may take for part of a name.`);
  }
  putTime(keys.timeout, service.limits.timeoutMs, 'its time-out');
  putTime(keys.startTimeout, service.limits.startTimeoutMs, 'its start-up time-out');
  if (toggle && !service.enabled) entry[toggle] = offValue(toggle);
  return client.write?.({ ...entry, ...lifted }) ?? { ...entry, ...lifted };
}

export function writeReference(reference: Reference, { variables }: ClientDescription): string | undefined {
  return variables.map((syntax) => syntax.write?.(reference)).find(Boolean);
}

function putConnection(
  connection: Connection,
  { keys, inheritEnv }: ClientDescription,
  put: (key: string | undefined, value: unknown, what: string) => void,
): void {
  if (connection.transport === 'stdio') {
    put('command', connection.command, 'its command');
    put('args', connection.args, 'its arguments');
    put(keys.env, connection.env, 'its variables');
    put(keys.envFile, connection.envFile, 'its envFile');
    put(keys.cwd, connection.cwd, 'its working directory');
    if (inheritEnv !== 'all') put(undefined, connection.passEnv, `passing on ${connection.passEnv.join(', ')}`);
  } else {
    put(keys.url, connection.url, 'its URL');
    put(keys.headers, connection.headers, 'its headers');
    put(undefined, signInSettings(connection), 'its OAuth client as the hub has it; set that up by hand');
  }
}

function signInSettings({ auth }: RemoteConnection): JsonObject {
  const { type: _type, ...settings } = auth ?? {};
  return settings;
}

function spell(template: string, field: string, client: ClientDescription, report: Report): string {
  const pieces = parseTemplate(template).map((part) => {
    if (typeof part === 'string') {
      const expands = readReferences(part, client.variables, field).some((piece) => typeof piece !== 'string');
      if (expands) report(`${client.name} will take some plain text in its ${field} for a variable.`);
      return part;
    }
    const written = writeReference(part, client);
    if (written) return written;
    if (part.kind === 'env' && part.fallback) {
      report(`${client.name} cannot give ${part.name} a default, so the default stands in its place.`);
      return part.fallback;
    }
    report(`${client.name} has nothing like ${formatReference(part)}. Put the value in its place.`);
    return placeholderFor('name' in part ? part.name : `${part.kind}_path`);
  });
  return pieces.join('');
}

/** In a form that import recognises as a blank. */
export function placeholderFor(name: string): string {
  return `<YOUR_${name
    .replaceAll(/\W+/g, '_')
    .toUpperCase()
    .replace(/^YOUR_/, '')
    .slice(0, 64)}>`;
}
