export const MAX_SLUG_LENGTH = 32;

/** Some clients turn `-` into `_`, so names must differ even then. */
export function foldName(name: string): string {
  return name.replaceAll('-', '_');
}

/** Eight stable hex digits (FNV-1a) that tell similar names apart. Not for secrets. */
export function nameHash(text: string): string {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return (hash >>> 0).toString(16).padStart(8, '0');
}

export function slugify(name: string): string {
  const plain = name.normalize('NFKD').replaceAll(/\p{M}/gu, '').toLowerCase();
  const slug = fit(plain.replaceAll(/[^a-z0-9]+/g, (gap) => (gap === '_' ? '_' : '-')));
  // Letters of other scripts leave no trace in a slug, so a hash stands in for them.
  const losesLetters = /[\p{L}\p{N}]/u.test(plain.replaceAll(/[a-z0-9]/g, ''));
  return losesLetters || slug === '' ? withSuffix(slug || 'server', nameHash(name).slice(0, 6)) : slug;
}

export function withSuffix(slug: string, suffix: string): string {
  return `${fit(slug, MAX_SLUG_LENGTH - suffix.length - 1)}-${suffix}`;
}

/** `slug`, or else the first of `slug-2`, `slug-3`… that is not taken. */
export function freeSlug(slug: string, taken: readonly string[]): string {
  const folded = new Set(taken.map(foldName));
  let candidate = slug;
  for (let count = 2; folded.has(foldName(candidate)); count++) candidate = withSuffix(slug, String(count));
  return candidate;
}

function fit(slug: string, length: number = MAX_SLUG_LENGTH): string {
  return slug.replace(/^[_-]/, '').slice(0, length).replace(/[_-]$/, '');
}
