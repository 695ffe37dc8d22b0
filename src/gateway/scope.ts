import { basename, dirname, join, relative } from 'node:path';
import type { Registry } from '../model/registry';
import type { Service } from '../model/service';
import { foldName, nameHash, slugify, withSuffix } from '../model/slug';
import { canonicalPath, contains, deepestContaining, folderKey } from '../platform/folders';
import { linkedWorktree } from '../platform/worktree';
import { usableFolders } from './roots';

/** What one root selects. */
export interface Place {
  root: string;
  scope: string | undefined;
  /** What a linked worktree gets from its main checkout. A `scope` of its own only adds to that. */
  inheritedScope?: string;
  project: string | undefined;
}

export interface ScopedService {
  service: Service;
  /** Its slug, or a longer name where several roots bring services that share one. */
  prefix: string;
  /** The root through which it is seen. */
  place: Place | undefined;
}

/** The scopes and projects of one state of the registry. */
export class Scopes {
  private readonly globals: Service[] = [];
  private readonly byScope = new Map<string, Service[]>();
  private readonly scopes: string[] = [];
  private readonly projects: string[];

  constructor({ services, workspaces }: Pick<Registry, 'services' | 'workspaces'>) {
    for (const service of services) {
      if (service.scopes.length === 0) this.globals.push(service);
      for (const scope of service.scopes.map(canonicalPath)) {
        const members = this.byScope.get(folderKey(scope));
        if (!members) this.scopes.push(scope);
        this.byScope.set(folderKey(scope), [...(members ?? []), service]);
      }
    }
    this.projects = usableFolders([...this.scopes, ...workspaces.flatMap(({ folders }) => folders)]);
  }

  /** `vouched` are folders that the user chose for this caller: its pins, or where its bridge was started. */
  locate(root: string, vouched: readonly string[] = []): Place {
    const scope = deepestContaining(this.scopes, root);
    const project = deepestContaining(this.projects, root);
    const fallback = deepestContaining(vouched, root);
    const worktree = linkedWorktree(root);
    if (!worktree) return { root, scope, project: project ?? fallback };

    const { folder, mainCheckout } = worktree;
    const counterpart = join(mainCheckout, relative(folder, root));
    const ownOrNone = (found: string | undefined): string | undefined =>
      found && contains(folder, found) ? found : undefined;
    const mainProject = deepestContaining(this.projects, counterpart);
    const mirrored =
      mainProject && (contains(mainCheckout, mainProject) ? join(folder, relative(mainCheckout, mainProject)) : folder);
    const inheritedScope =
      deepestContaining(this.scopes, counterpart) ?? deepestContaining(this.scopes, dirname(folder));
    return {
      root,
      scope: ownOrNone(scope) ?? inheritedScope,
      inheritedScope,
      project: ownOrNone(project) ?? mirrored ?? (project ? folder : fallback),
    };
  }

  /**
   * The union of what each place sees. A disabled service still shadows a global one, or switching off a project's
   * `postgres` would send its queries to another database.
   */
  visibleFrom(places: readonly Place[]): ScopedService[] {
    const seen = new Map<Service, Place | undefined>();
    for (const place of places.length > 0 ? places : [undefined]) {
      const inherited = this.shadowed(this.globals, place?.inheritedScope);
      for (const service of this.shadowed(inherited, place?.scope)) {
        if (!seen.get(service)?.project) seen.set(service, place);
      }
    }
    return withDistinctPrefixes([...seen].map(([service, place]) => ({ service, place, prefix: service.slug })));
  }

  /** The services of a scope, and those from further out whose slugs it leaves free. */
  private shadowed(outer: Service[], scope: string | undefined): Service[] {
    const scoped = (scope && this.byScope.get(folderKey(scope))) || [];
    const taken = new Set(scoped.map(({ slug }) => foldName(slug)));
    return [...outer.filter(({ slug }) => !taken.has(foldName(slug))), ...scoped];
  }
}

/** Services that share a slug get their folder's name after it or, if that is not enough, a hash of their id. */
function withDistinctPrefixes(entries: ScopedService[]): ScopedService[] {
  const suffixes = [
    ({ service, place }: ScopedService): string =>
      service.scopes.length === 0 ? 'global' : slugify(slugify(basename(place?.scope ?? '')).slice(0, 12)),
    ({ service }: ScopedService): string => nameHash(service.id),
  ];
  for (const suffixOf of suffixes) {
    const counts = new Map<string, number>();
    for (const { prefix } of entries) counts.set(foldName(prefix), (counts.get(foldName(prefix)) ?? 0) + 1);
    for (const entry of entries) {
      if (counts.get(foldName(entry.prefix)) !== 1) entry.prefix = withSuffix(entry.service.slug, suffixOf(entry));
    }
  }
  return entries;
}
