import { isDeepStrictEqual } from 'node:util';
import type { Connection } from '../../model/connection';
import type { ImportStatus } from '../../model/control/clients';
import type { Service, Source } from '../../model/service';
import { foldName, freeSlug, slugify, withSuffix } from '../../model/slug';
import { revealSecrets } from '../../registry/secrets';
import { newServiceId } from '../../registry/services';
import type { ClientsDeps } from '../deps';
import { unbindBlanks } from '../entries/blanks';
import { Fingerprinter } from '../fingerprints';
import { areComparable, changedFields, isSameServer, printsOf, withFields, type Prints } from './definition';
import type { Entry } from './reader';
import { isOwnScope } from './scopes';
import { PASTED } from './snippet';

/** A service as it would be after the import. */
export interface Held {
  /** Its connection has plain secrets and unbound blanks, like an entry's. */
  service: Service;
  change: 'none' | 'add' | 'update';
  /** The definitions that count as this server: as it is, as it was imported, and as it is about to be. */
  forms: Prints[];
  /** The folded slugs that it answers to. */
  names: string[];
}

export interface Verdict {
  entry: Entry;
  status: ImportStatus;
  /** The service that stands, or would stand, for the entry. */
  held: Held;
}

export interface Match {
  entry: Entry;
  status: ImportStatus;
  service: Service | undefined;
  isSame: boolean;
}

const BREADTH = ['minimal', 'no-secrets', 'all'];

/** Works out what importing entries would do to the registry, and changes nothing. */
export class Plan {
  private constructor(
    readonly held: Held[],
    readonly fingerprinter: Fingerprinter,
  ) {}

  static async from({ home, store, vault }: ClientsDeps): Promise<Plan> {
    const fingerprinter = new Fingerprinter(home);
    const held = store.current.services.map(async (saved): Promise<Held> => {
      const { id, slug, source } = saved;
      const unbound = unbindBlanks(saved.connection, id);
      // With the vault locked, the prints from the last import still tell what is unchanged.
      const connection = await revealSecrets(unbound, vault, id).catch(() => unbound);
      return {
        service: { ...saved, connection },
        change: 'none',
        forms: [printsOf(connection, fingerprinter), ...(source ? [source.fingerprints] : [])],
        names: [slug, ...(source ? [slugify(source.name)] : [])].map(foldName),
      };
    });
    return new Plan(await Promise.all(held), fingerprinter);
  }

  /** `overwrite` has the keys of conflicts that replace their rivals. */
  judge(entries: Entry[], overwrite: string[] = []): Verdict[] {
    // Updates go first, so that a copy elsewhere that changed in the same way is recognised.
    const updates = new Map(entries.map((entry) => [entry, this.asUpdate(entry)]));
    return entries.map((entry) => updates.get(entry) ?? this.asArrival(entry, overwrite.includes(entry.key)));
  }

  /** Says for each entry which registered service stands for it, if any, and whether that runs the very same server. */
  match(entries: Entry[]): Match[] {
    const registered = new Map(this.held.map((held) => [held, held.service]));
    return this.judge(entries).map(({ entry, status, held }) => {
      const prints = this.printsOf(entry.draft.connection);
      const isAlias = ({ service, forms }: Held): boolean =>
        isOwnScope(service, entry.scope) && forms.some((form) => isSameServer(form, prints));
      const standIn = registered.has(held) ? held : [...registered.keys()].find(isAlias);
      const service = standIn && registered.get(standIn);
      return { entry, status, service, isSame: service !== undefined && status !== 'updated' };
    });
  }

  private asUpdate(entry: Entry): Verdict | undefined {
    const held = this.held.find(({ service }) => isOrigin(service.source, entry));
    const prints = this.printsOf(entry.draft.connection);
    const baseline = held?.service.source?.fingerprints;
    if (!held || !baseline || !areComparable(baseline, prints)) return undefined;

    const { service } = held;
    // Several tools read .mcp.json, each with defaults of its own. That is no change to the file.
    const isRereading = service.source?.client !== entry.client.id && isSameServer(baseline, prints);
    const changed = isRereading ? [] : changedFields(baseline, prints);
    const connection = withFields(service.connection, entry.draft.connection, changed);
    held.forms.push(prints);
    if (isDeepStrictEqual(this.printsOf(connection), held.forms[0])) return { entry, status: 'unchanged', held };
    held.service = { ...service, connection, source: sourceOf(entry, prints, service.source) };
    held.change = 'update';
    return { entry, status: 'updated', held };
  }

  private asArrival(entry: Entry, overwrite: boolean): Verdict {
    const { draft, scope, mainScope } = entry;
    const prints = this.printsOf(draft.connection);
    const name = foldName(draft.slug);
    const named = this.held.filter(({ service, names }) => names.includes(name) && !isSibling(service.source, entry));
    const namesakes = named.filter(({ service }) => isOwnScope(service, scope));
    // The user may have changed a service's scope since. Its copies must not come back under the old one.
    const moved = named.filter(({ service: { source } }) => source && source.project === entry.project);
    // A copy for a worktree would shadow the main checkout's service, and so escape its rules.
    const inherited =
      mainScope && namesakes.length === 0 ? named.filter(({ service }) => isOwnScope(service, mainScope)) : [];

    const twin = [...namesakes, ...moved, ...inherited].find(({ forms }) =>
      forms.some((form) => isSameServer(form, prints)),
    );
    if (twin) {
      if (twin.change === 'add' && entry.chosen) twin.service = servingBoth(twin.service, entry);
      return { entry, status: 'unchanged', held: twin };
    }
    const rival = namesakes.find(({ service }) => foldName(service.slug) === name) ?? namesakes[0];
    const source = sourceOf(entry, prints);
    if (rival && overwrite) {
      rival.service = { ...rival.service, connection: draft.connection, source };
      rival.forms = [prints];
      if (rival.change === 'none') rival.change = 'update';
      return { entry, status: 'conflict', held: rival };
    }

    const taken = this.held.filter(({ service }) => isOwnScope(service, scope)).map(({ service }) => service.slug);
    const slug = freeSlug(rival ? withSuffix(draft.slug, entry.client.id) : draft.slug, taken);
    const service = { ...draft, id: newServiceId(), slug, source };
    const held: Held = { service, change: 'add', forms: [prints], names: [name, foldName(slug)] };
    this.held.push(held);
    return { entry, status: rival ? 'conflict' : 'new', held };
  }

  private printsOf(connection: Connection): Prints {
    return printsOf(connection, this.fingerprinter);
  }
}

export function isOrigin(source: Source | undefined, entry: Entry): boolean {
  return isSameTable(source, entry) && source?.name === entry.name && entry.file !== PASTED;
}

/** Two names in one table are two servers, however alike their slugs and definitions. */
function isSibling(source: Source | undefined, entry: Entry): boolean {
  return isSameTable(source, entry) && source?.name !== entry.name;
}

function isSameTable(source: Source | undefined, entry: Entry): boolean {
  return source?.file === entry.file && source.project === entry.project;
}

function sourceOf({ client, file, name, project }: Entry, fingerprints: Prints, earlier?: Source): Source {
  const projectVariable = client.projectVariable ?? earlier?.projectVariable;
  return { client: client.id, file, name, project, projectVariable, fingerprints };
}

/** One service stands in for the same server in several tools, so it needs whatever any of them gave it. */
function servingBoth(service: Service, { draft, client }: Entry): Service {
  const [own, other] = [service.connection, draft.connection];
  const connection =
    own.transport === 'stdio' && other.transport === 'stdio'
      ? {
          ...own,
          inheritEnv:
            BREADTH.indexOf(other.inheritEnv) > BREADTH.indexOf(own.inheritEnv) ? other.inheritEnv : own.inheritEnv,
          passEnv: [...new Set([...own.passEnv, ...other.passEnv])],
        }
      : own;
  return {
    ...service,
    connection,
    source: service.source && {
      ...service.source,
      projectVariable: service.source.projectVariable ?? client.projectVariable,
    },
    enabled: service.enabled || draft.enabled,
    limits: { ...draft.limits, ...service.limits },
  };
}
