import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { LIMITS } from '../../model/limits';
import { isJsonObject, type JsonObject } from '../../model/mcp';
import type { ServiceDraft } from '../../model/service';
import { canonicalPath } from '../../platform/folders';
import { inMainCheckout } from '../../platform/worktree';
import type { ConfigDocument } from '../config/document';
import { Shelf } from '../config/shelf';
import { tableAt, valueAt, type Path } from '../config/syntax';
import type { ValueOf } from '../connect/before-connect';
import type { ClientDescription, Settings } from '../description';
import { EntryError, Fields, type Remark } from '../entries/fields';
import { entryNames, serverTables } from '../entries/find-entries';
import { asOwnEntry, type HubAddress, type OwnEntry } from '../entries/own-entry';
import { looksLikeEntry, readEntry } from '../entries/read-entry';
import { isInNewerTable } from '../entries/toggles';
import type { Machine } from '../machine';
import { asScope, isUntrusted, userFileOf, type Source, type Whereabouts } from './sources';

/** One server as a config file has it. */
export interface Entry extends Source {
  key: string;
  name: string;
  document: ConfigDocument;
  path: Path;
  scope: string | undefined;
  /** For a scope in a linked worktree, the one in the main checkout whose services it sees. */
  mainScope: string | undefined;
  /** The project as the tool's own settings write it. */
  projectKey: string | undefined;
  /** Whether the tool's other user files all win over this one. */
  isLegacy: boolean;
  /** With its secrets in plain text. */
  draft: ServiceDraft;
  remarks: Remark[];
}

/** An entry, or a table of them, that cannot be imported. */
interface Fault {
  document: ConfigDocument;
  path: Path;
  message: string;
}

/** Collects the servers of any number of files. Reads and nothing else. */
export class Reader {
  readonly shelf = new Shelf();
  readonly entries: Entry[] = [];
  readonly faults: Fault[] = [];
  /** The entries that lead to the hub itself. */
  readonly own: (OwnEntry & { document: ConfigDocument; path: Path; name: string })[] = [];
  private readonly spellings = new Map<ClientDescription, Map<string, string>>();

  constructor(
    readonly machine: Machine,
    readonly hub: HubAddress,
    readonly where: Whereabouts,
    private readonly userValueOf: ValueOf = (_client, { value }) => Promise.resolve(value),
  ) {}

  /** Returns the document, unless it is missing or broken. */
  async read(source: Source, given?: string | ConfigDocument): Promise<ConfigDocument | undefined> {
    const { client } = source;
    const document = await this.shelf.open(source.file, client.syntax, given);
    if (!document) return undefined;
    const standsAlone = !source.inProjectFile && !this.layersOf(client).includes(source.file);
    const settings = await this.settingsOf(client, standsAlone ? await this.userValueOf(client, document) : undefined);

    // The tool prefers these to a project's own file, so they come first and get the plain slug.
    for (const { folder, servers } of (!source.inProjectFile && client.projects?.(document.value)) || []) {
      if (!servers || entryNames(document.value, servers).length === 0) continue;
      const project = canonicalPath(folder);
      if (!isAbsolute(folder)) {
        this.faults.push({ document, path: servers, message: `${folder} is not a folder on this machine.` });
      } else if (!isUntrusted(project, this.where)) {
        await this.readTable({ ...source, project }, document, servers, settings, folder);
      }
    }
    const projectKey =
      source.project && (this.spellingsOf(client, settings.config).get(source.project) ?? source.project);
    for (const table of serverTables(document.value, client)) {
      await this.readTable(source, document, table, settings, projectKey);
    }
    return document;
  }

  /** `config` stands in for the tool's user file. */
  async settingsOf(client: ClientDescription, config?: JsonObject): Promise<Settings> {
    const read: Settings['read'] = async (file, syntax = 'json') => (await this.shelf.open(file, syntax))?.value ?? {};
    return { machine: this.machine, read, config: config ?? (await this.userConfigOf(client)) };
  }

  /** The user files that the tool reads as one, the weakest first. */
  private layersOf(client: ClientDescription): string[] {
    if (!client.mergesEntries) return [userFileOf(client, this.machine)];
    return [...new Set([client.legacyUserFile?.(this.machine) ?? [], client.userFiles(this.machine)].flat())];
  }

  private async userConfigOf(client: ClientDescription): Promise<JsonObject> {
    let config: JsonObject | undefined;
    for (const file of this.layersOf(client)) {
      const document = await this.shelf.open(file, client.syntax);
      const value = document && (await this.userValueOf(client, document));
      if (value) config = config ? mergeTables(config, value) : value;
    }
    return config ?? {};
  }

  private async readTable(
    source: Source,
    document: ConfigDocument,
    table: Path,
    settings: Settings,
    projectKey: string | undefined,
  ): Promise<void> {
    const refuse = (path: Path, message: string): void => void this.faults.push({ document, path, message });
    const servers = valueAt(document.value, table);
    const names = entryNames(document.value, table);
    if (!isJsonObject(servers)) {
      if (Array.isArray(servers) && servers.length === 0) return;
      return refuse(table, `"${table.at(-1)}" must hold servers by name, such as {"name": {"command": "…"}}.`);
    }
    if (names.length > LIMITS.services) {
      return refuse(table, `There are more than ${LIMITS.services} servers, which is the limit.`);
    }
    // In a huge file, outlining takes as long as parsing did. The hub's calls get a turn between the two.
    await nextTurn();
    const repeated = names.length > 0 ? document.outline.repeatedKeys(table) : [];

    for (const name of names) {
      const path = [...table, name];
      try {
        const entry = await this.readOne({ ...source, document, path, name, projectKey }, settings);
        if (!entry) continue;
        if (repeated.includes(name)) {
          entry.remarks.push({ path: [], message: 'The name is used twice. The last one counts.' });
        }
        this.entries.push(entry);
      } catch (error) {
        if (!(error instanceof EntryError)) throw error;
        refuse([...path, ...error.path], `"${name}" cannot be imported. ${error.message}`);
      }
    }
  }

  private async readOne(
    place: Omit<Entry, 'key' | 'scope' | 'mainScope' | 'isLegacy' | 'draft' | 'remarks'>,
    settings: Settings,
  ): Promise<Entry | undefined> {
    const { client, document, path, name, file, project, projectKey, inProjectFile } = place;
    const unconnected = inProjectFile ? undefined : valueAt(await this.userValueOf(client, document), path);
    const written = unconnected ?? valueAt(document.value, path);
    if (!isJsonObject(written)) throw new EntryError([], 'It must be an object with a "command" or a "url".');
    const users = isMerged(place) ? tableAt(settings.config, client.wrapper, name) : {};
    const value = inProjectFile ? mergeTables(users, written) : mergeTables(written, users);
    const own = asOwnEntry(value, this.hub);
    if (own) {
      this.own.push({ ...own, document, path, name });
      return undefined;
    }
    if ('settings' in value && !looksLikeEntry(value)) {
      throw new EntryError([], `An extension of ${client.name} provides it, so the file does not say how to run it.`);
    }

    const fields = new Fields(value, client, document, path);
    const draft = readEntry(name, fields, client);
    const standing = await client.standing?.({ name, project: projectKey, inProjectFile }, settings);
    const scope = asScope(project, this.machine);
    if (scope !== undefined && !existsSync(scope)) fields.remark([], `Its project, ${scope}, is no longer there.`);
    if (project !== scope) fields.remark([], `It becomes global, since ${project} cannot be a scope.`);
    return {
      ...place,
      key: createHash('sha256')
        .update(JSON.stringify([file, path]))
        .digest('hex')
        .slice(0, 16),
      chosen: place.chosen || place.imported?.includes(name) || standing?.approved === true,
      scope,
      mainScope: scope && inMainCheckout(scope),
      isLegacy: file === client.legacyUserFile?.(this.machine),
      draft: { ...draft, enabled: draft.enabled && !standing?.off, scopes: scope ? [scope] : [] },
      remarks: fields.remarks,
    };
  }

  private spellingsOf(client: ClientDescription, config: JsonObject): Map<string, string> {
    const known =
      this.spellings.get(client) ??
      new Map(client.projects?.(config).map(({ folder }) => [canonicalPath(folder), folder]));
    this.spellings.set(client, known);
    return known;
  }
}

/** Whether the tool makes one server of this entry and its namesakes in other files. */
export function isMerged({ client, path }: Pick<Entry, 'client' | 'path'>): boolean {
  return client.mergesEntries === true && !isInNewerTable(client, path);
}

function mergeTables(base: JsonObject, over: JsonObject): JsonObject {
  const merged = Object.entries(over).map(([key, value]): [string, unknown] => [
    key,
    isJsonObject(value) ? mergeTables(tableAt(base, key), value) : value,
  ]);
  return { ...base, ...Object.fromEntries(merged) };
}
