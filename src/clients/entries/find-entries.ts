import { isJsonObject, type JsonObject } from '../../model/mcp';
import { tableAt, valueAt, type Path } from '../config/syntax';
import type { ClientDescription } from '../description';
import { KNOWN_CLIENTS } from '../known-clients';
import { looksLikeEntry } from './read-entry';

// OpenCode 2 keeps its servers under `mcp.servers`, as VS Code once did in settings.json.
const WRAPPERS: Path[] = [...new Set(KNOWN_CLIENTS.map(({ wrapper }) => wrapper))].map((key) => [key]);
WRAPPERS.push(['mcp', 'servers']);

/** The tables that hold servers: the tool's own, another tool's that was pasted in, or the file itself. */
export function serverTables(config: JsonObject, client: ClientDescription): Path[] {
  const foreign = WRAPPERS.filter((path) => path.join() !== client.wrapper && holdsServers(config, path));
  const own = (valueAt(config, [client.wrapper]) ?? undefined) === undefined ? [] : [[client.wrapper]];
  if (own.length + foreign.length > 0) return [...own, ...foreign];
  const isUnwrapped = holdsServers(config, []) && entryNames(config, []).every((name) => isJsonObject(config[name]));
  return isUnwrapped ? [[]] : [];
}

export function entryNames(config: JsonObject, table: Path): string[] {
  const entries = tableAt(config, ...table);
  // Strict JSON has no comments, so people write them as keys.
  const isRemark = (name: string): boolean =>
    !isJsonObject(entries[name]) && (/^(\/\/|[$_#])|^comment/i.test(name) || name === 'inputs');
  const reserved = KNOWN_CLIENTS.flatMap(({ wrapper, newerTable }) =>
    newerTable && table.join() === wrapper ? [newerTable.key, ...newerTable.settings] : [],
  );
  const isSetting = (name: string): boolean => reserved.includes(name) && !looksLikeEntry(entries[name]);
  return Object.keys(entries).filter((name) => !isRemark(name) && !isSetting(name));
}

/** Which tool's form a text is in, going by the key that holds its servers. */
export function clientByWrapper(config: JsonObject): ClientDescription | undefined {
  const [owner, ...others] = KNOWN_CLIENTS.filter(({ wrapper }) => holdsServers(config, [wrapper]));
  return others.length === 0 ? owner : undefined;
}

function holdsServers(config: JsonObject, table: Path): boolean {
  return Object.values(tableAt(config, ...table)).some(looksLikeEntry);
}
