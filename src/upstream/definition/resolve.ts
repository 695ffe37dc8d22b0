import { createHash } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import type { Redactor } from '../../activity/redactor';
import {
  mapTemplates,
  referencesOf,
  templatesOf,
  type Connection,
  type StdioConnection,
  type Variables,
} from '../../model/connection';
import { HubError, messageOf } from '../../model/errors';
import { LIMITS } from '../../model/limits';
import { vaultNameFor, type MissingValue, type Service } from '../../model/service';
import { formatReference, formatTemplate, parseTemplate } from '../../model/template';
import type { Reference, TemplatePart } from '../../model/template';
import { expandTilde } from '../../platform/folders';
import { secretsIn } from '../../registry/secrets';
import type { Vault } from '../../registry/vault';
import { loginVariables } from '../environment';
import { MissingValues } from '../errors';
import { mergeVariables, readVariable, sensitiveVariables } from './variables';

/** A service's connection as it comes out for one caller. */
export interface Definition {
  /**
   * Refers to nothing but the vault, whose entries are the same for every caller. They are filled in at start, so
   * listing needs no key. The env file is folded into `env`, and `cwd` is absolute.
   */
  connection: Connection;
  /** Equal for two callers exactly when `connection` is. */
  key: string;
}

export interface Secrets {
  vault: Vault;
  redactor: Redactor;
}

/** `folder` is the caller's project or what stands in for it. Throws `MissingValues` naming all that is missing. */
export async function resolveDefinition(
  service: Service,
  variables: Variables,
  folder: string,
  secrets: Secrets,
): Promise<Definition> {
  const values = await lookUp(service, variables, folder, secrets);
  const expand = (template: string): string =>
    formatTemplate(parseTemplate(template).map((part) => valueOf(part, values) ?? part));
  let connection = mapTemplates(service.connection, expand);
  if (connection.transport === 'stdio') {
    connection = await settleFiles(service, connection, variables, folder, secrets.vault);
  }
  secrets.redactor.learnLater(() => secretsIn(connection));
  return { connection, key: digest(connection) };
}

/** Fills in the vault's entries. The result holds plain values, not templates. */
export async function reveal(service: Service, connection: Connection, vault: Vault): Promise<Connection> {
  const texts = new Map<string, string>();
  for (const template of templatesOf(connection)) texts.set(template, await revealText(service, template, vault));
  return mapTemplates(connection, (template) => texts.get(template) ?? template);
}

/** Whether the definition may come out differently after a file has changed. */
export function readsFiles(connection: Connection): boolean {
  if (connection.transport === 'stdio' && connection.envFile) return true;
  return referencesOf(connection).some(({ kind }) => kind === 'file');
}

/** Teaches the redactor those of some variables that are secrets. */
export function learnVariables(variables: Variables, redactor: Redactor): void {
  const env = escapeValues(sensitiveVariables(variables));
  const carrier = {
    transport: 'stdio',
    command: '',
    args: [],
    env,
    inheritEnv: 'all',
    passEnv: [],
  } satisfies Connection;
  redactor.learnLater(() => secretsIn(carrier));
}

export function absolutePath(folder: string, path: string): string {
  return resolve(folder, expandTilde(path));
}

export function digest(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);
}

async function lookUp(
  service: Service,
  variables: Variables,
  folder: string,
  { vault, redactor }: Secrets,
): Promise<Map<string, TemplatePart>> {
  const stored = (name: string): Reference | undefined =>
    vault.names().includes(name) ? { kind: 'vault', name } : undefined;

  const find = async (reference: Reference): Promise<TemplatePart | undefined> => {
    if (!('name' in reference)) {
      return { project: folder, projectName: basename(folder), home: homedir() }[reference.kind];
    }
    const { name } = reference;
    if (reference.kind === 'vault') return stored(name);
    if (reference.kind === 'file') return (await readText(service, absolutePath(folder, name))).trim();
    const value = readVariable(variables, name) ?? readVariable(await loginVariables(), name);
    if (value) learnVariables({ [name]: value }, redactor);
    return value || (stored(vaultNameFor(service.id, { kind: 'env', name })) ?? reference.fallback ?? value);
  };

  const values = new Map<string, TemplatePart>();
  const missing = new Map<string, MissingValue>();
  for (const reference of referencesOf(service.connection)) {
    const value = await find(reference);
    if (value !== undefined) values.set(formatReference(reference), value);
    else if (reference.kind === 'env' || reference.kind === 'vault') {
      missing.set(formatReference(reference), { kind: reference.kind, name: reference.name });
    }
  }
  if (missing.size > 0) throw new MissingValues(service, [...missing.values()]);
  return values;
}

function valueOf(part: TemplatePart, values: Map<string, TemplatePart>): TemplatePart | undefined {
  return typeof part === 'string' ? part : values.get(formatReference(part));
}

async function settleFiles(
  service: Service,
  { envFile, cwd, ...connection }: StdioConnection,
  variables: Variables,
  folder: string,
  vault: Vault,
): Promise<StdioConnection> {
  const locate = async (path: string): Promise<string> => absolutePath(folder, await revealText(service, path, vault));
  const fromFile = envFile ? parseEnv(await readText(service, await locate(envFile))) : {};
  // What the caller passes on is part of the definition. The login shell's share is the same for everyone.
  const passed = Object.fromEntries(connection.passEnv.map((name) => [name, readVariable(variables, name)]));
  return {
    ...connection,
    env: mergeVariables([escapeValues(mergeVariables([passed, { ...fromFile }])), connection.env]),
    ...(cwd && { cwd: formatTemplate([await locate(cwd)]) }),
  };
}

async function revealText(service: Service, template: string, vault: Vault): Promise<string> {
  let text = '';
  for (const part of parseTemplate(template)) {
    if (typeof part === 'string') text += part;
    else if (part.kind === 'vault') text += (await vault.get(part.name)) ?? lacks(service, part.name);
  }
  return text;
}

function lacks(service: Service, name: string): never {
  throw new MissingValues(service, [{ kind: 'vault', name }]);
}

async function readText(service: Service, file: string): Promise<string> {
  try {
    const found = await stat(file);
    if (!found.isFile()) throw new Error('it is not a regular file');
    if (found.size > LIMITS.configFileBytes) throw new Error('it is too large');
    return new TextDecoder().decode(await readFile(file));
  } catch (error) {
    const advice = "Create it, or change the service's definition.";
    throw new HubError('invalid', `${service.slug} cannot read ${file} (${messageOf(error)}). ${advice}`);
  }
}

function escapeValues(variables: Variables): Variables {
  return Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, formatTemplate([value])]));
}
