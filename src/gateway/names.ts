import { foldName, nameHash } from '../model/slug';

/** Clients add a prefix of their own, such as `mcp__hub__`, and cut at about 64 characters. */
export const MAX_NAME_LENGTH = 54;

/**
 * Maps each of a service's names to `prefix__name`. A name that is illegal, too long or too like another ends in a
 * hash of itself, so the outcome does not depend on the order in which the service lists them.
 */
export function publishNames(prefix: string, names: readonly string[]): Map<string, string> {
  const published = new Map<string, string>();
  const taken = new Set<string>();
  const claim = (name: string, candidate: string): void => {
    const folded = foldName(candidate);
    if (candidate.length > MAX_NAME_LENGTH || taken.has(folded)) return;
    taken.add(folded);
    published.set(name, candidate);
  };

  const sorted = [...new Set(names)].sort();
  for (const name of sorted) if (/^[\w-]+$/.test(name)) claim(name, `${prefix}__${name}`);
  for (const name of sorted) {
    for (let attempt = 0; !published.has(name); attempt++) claim(name, hashedName(prefix, name, attempt));
  }
  return published;
}

function hashedName(prefix: string, name: string, attempt: number): string {
  const hash = nameHash(name + '\0'.repeat(attempt)).slice(0, 6);
  const readable = `${prefix}__${name.replaceAll(/[^\w-]+/g, '_')}`;
  return `${readable.slice(0, MAX_NAME_LENGTH - hash.length - 1)}_${hash}`;
}

/** Whether a published name may stand for a different one, which only the service's list can tell. */
export function looksHashed(published: string): boolean {
  return /_[\da-f]{6}$/.test(published);
}

export interface QualifiedName {
  server: string;
  /** The service's own name after a dot; the tail of a published name after `__`. */
  rest: string;
  published: boolean;
}

/** Reads `service.tool` or `service__tool`. A slug holds neither separator, so the first one ends it. */
export function readQualifiedName(name: string): QualifiedName | undefined {
  const separator = /\.|__/.exec(name);
  if (!separator || separator.index === 0) return undefined;
  const rest = name.slice(separator.index + separator[0].length);
  return rest === '' ? undefined : { server: name.slice(0, separator.index), rest, published: separator[0] === '__' };
}
