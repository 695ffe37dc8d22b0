import { homedir } from 'node:os';
import { basename } from 'node:path';
import { referencesOf, type Connection } from '../model/connection';
import type { Problem } from '../model/errors';
import type { JsonObject } from '../model/mcp';
import { vaultNameFor, type Service } from '../model/service';
import { freeSlug } from '../model/slug';
import type { Reference, TemplatePart } from '../model/template';
import { canonicalPath } from '../platform/folders';
import { revealSecrets } from '../registry/secrets';
import { replaceHidden } from '../registry/secrets/hidden';
import type { Vault } from '../registry/vault';
import { loadSyntax } from './config/syntax';
import type { ClientsDeps } from './deps';
import type { ClientDescription } from './description';
import { mapReferences } from './entries/references';
import { placeholderFor, writeEntry, writeReference } from './entries/write-entry';

/** The registry in a tool's format: all of it, or what `root` sees. */
export async function exportServices(
  deps: ClientsDeps,
  client: ClientDescription,
  { secrets, root }: { secrets: boolean; root?: string },
): Promise<{ text: string; problems: Problem[] }> {
  const { services, project } =
    root === undefined
      ? { services: globalsFirst(deps.store.current.services), project: undefined }
      : deps.viewFrom(canonicalPath(root));
  const messages = new Set<string>();
  const entries: JsonObject = {};
  for (const service of services) {
    const report = (message: string): void => void messages.add(`${service.slug}: ${message}`);
    const [scope] = service.scopes;
    if (scope !== undefined && project === undefined) {
      report(
        `It is limited to ${service.scopes.join(', ')}, which one file cannot say. Export for a root to get only its services.`,
      );
    }

    const known = secrets ? await withSecrets(service, deps.vault) : withoutSecrets(service.connection, report);
    const folder = project ?? scope;
    const connection = mapReferences(known, (reference) => {
      if (reference.kind !== 'vault') return writeReference(reference, client) ? reference : asPlace(reference, folder);
      return leftOut(reference.name, report);
    });
    const entry = writeEntry({ ...service, connection }, client, report);
    if (entry) entries[freeSlug(service.slug, Object.keys(entries))] = entry;
  }
  const syntax = await loadSyntax(client.syntax);
  return {
    text: syntax.format({ [client.wrapper]: entries }),
    problems: [...messages].map((message) => ({ message })),
  };
}

/** So that they keep their names. */
function globalsFirst(services: Service[]): Service[] {
  return [...new Set([...services.filter(({ scopes }) => scopes.length === 0), ...services])];
}

/** With what the vault holds for it, the values supplied for unset variables too. */
async function withSecrets({ id, connection }: Service, vault: Vault): Promise<Connection> {
  const revealed = await revealSecrets(await revealSecrets(connection, vault, id), vault);
  const supplied = new Map<string, string | undefined>();
  for (const reference of referencesOf(revealed)) {
    if (reference.kind === 'env') supplied.set(reference.name, await vault.get(vaultNameFor(id, reference)));
  }
  return mapReferences(revealed, (reference) =>
    reference.kind === 'env' && reference.fallback === undefined
      ? (supplied.get(reference.name) ?? reference)
      : reference,
  );
}

/** A hand edit can leave a literal secret in the registry. */
function withoutSecrets(connection: Connection, report: (message: string) => void): Connection {
  return replaceHidden(connection, ({ text, name, secret }) => (secret ? leftOut(name, report) : text));
}

function leftOut(name: string, report: (message: string) => void): string {
  const placeholder = placeholderFor(name.split('/').at(-1) ?? name);
  report(`Replace ${placeholder} with the real value.`);
  return placeholder;
}

function asPlace(reference: Reference, project: string | undefined): TemplatePart {
  if (reference.kind === 'home') return homedir();
  if (project === undefined) return reference;
  return reference.kind === 'project' ? project : reference.kind === 'projectName' ? basename(project) : reference;
}
