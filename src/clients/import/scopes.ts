import { existsSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import type { Connection } from '../../model/connection';
import type { Service } from '../../model/service';
import { foldName } from '../../model/slug';
import { formatTemplate, referencesIn } from '../../model/template';
import { contains, deepestContaining, folderKey } from '../../platform/folders';
import { linkedWorktree } from '../../platform/worktree';
import { mapReferences } from '../entries/references';

// A root sees only the deepest scope that holds it. So that a nested project goes on seeing the services of the
// project around it, those services list the nested folder as a further scope.

/** Whether `scope` (none means global) is one that the service was given, and not one that inherited it. */
export function isOwnScope({ scopes, source }: Service, scope: string | undefined): boolean {
  if (scope === undefined) return scopes.length === 0;
  const matches = (folder: string): boolean => folderKey(folder) === folderKey(scope);
  if (!scopes.some(matches)) return false;
  return (source?.project !== undefined && matches(source.project)) || !scopes.some((outer) => isInside(scope, outer));
}

/** Adds a service of at most one scope to a draft's services, and keeps nested projects' inheritance whole. */
export function addWithInheritance(services: Service[], added: Service): void {
  const [scope] = added.scopes;
  if (scope !== undefined) {
    const scopes = [...new Set(services.flatMap((service) => service.scopes))];
    const namesakes = services.filter(({ slug }) => foldName(slug) === foldName(added.slug));
    const outer = deepestContaining(scopes, scope);
    if (outer !== undefined && isInside(scope, outer)) {
      const inherited = services.filter((service) => service.scopes.includes(outer) && !namesakes.includes(service));
      for (const service of inherited) inherit(service, scope);
    }

    const nested = scopes.filter((folder) => isInside(folder, scope));
    const shadowing = nested.filter((folder) => namesakes.some((service) => isOwnScope(service, folder)));
    const heirs = nested.filter((folder) => !shadowing.some((own) => contains(own, folder)));
    const taken = new Set([scope, ...heirs].map((folder) => folderKey(folder)));
    for (const service of namesakes) {
      service.scopes = service.scopes.filter((folder) => !taken.has(folderKey(folder)) || isOwnScope(service, folder));
    }
    for (const folder of heirs) inherit(added, folder);
  }
  services.push(added);
}

function inherit(service: Service, folder: string): void {
  const home = service.scopes.filter((scope) => isInside(folder, scope) && isOwnScope(service, scope));
  const project = deepestContaining(home, folder);
  if (project !== undefined && service.scopes.every((scope) => contains(project, scope))) {
    service.connection = anchored(service.connection, project);
  }
  service.scopes.push(folder);
}

/** An heir would run the service in its own folder, where paths relative to the outer project lead nowhere. */
export function anchored(connection: Connection, project: string): Connection {
  const fixed = mapReferences(connection, (reference) => (reference.kind === 'project' ? project : reference));
  if (fixed.transport !== 'stdio') return fixed;
  const resolved = (path: string): string => formatTemplate([join(project, path)]);
  const namesFile = [fixed.command, ...fixed.args].some(
    (word) => word && isRelative(word) && existsSync(join(project, word)),
  );
  return {
    ...fixed,
    ...(isRelative(fixed.envFile) && { envFile: resolved(fixed.envFile) }),
    ...((isRelative(fixed.cwd) || (fixed.cwd === undefined && namesFile)) && { cwd: resolved(fixed.cwd ?? '') }),
  };
}

/** Whether a template is a plain path that leads elsewhere from each project. */
export function isRelative(path: string | undefined): path is string {
  return path !== undefined && !isAbsolute(path) && !/^~($|[\\/])/.test(path) && referencesIn(path).length === 0;
}

/** A linked worktree sees its main checkout's services wherever it lies, so nothing from outside is handed down to it. */
function isInside(inner: string, outer: string): boolean {
  if (!contains(outer, inner) || folderKey(outer) === folderKey(inner)) return false;
  const worktree = linkedWorktree(inner);
  return worktree === undefined || contains(worktree.folder, outer);
}
