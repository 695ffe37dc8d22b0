import type { Redactor } from '../activity/redactor';
import { isJsonObject, type Catalog } from '../model/mcp';

/** Calls are routed and checked by these, so they must survive a password that happens to be the same word. */
const STRUCTURAL = new Set(['name', 'type', 'required', '$ref']);

/** Servers repeat their settings, such as a connection string, in descriptions and instructions. */
export function scrubCatalog(catalog: Catalog, redactor: Redactor): Catalog {
  const text = JSON.stringify(catalog);
  if (redactor.text(text) === text) return catalog;
  const scrub = (value: unknown, key: string): unknown => {
    if (typeof value === 'string') return STRUCTURAL.has(key) ? value : redactor.text(value);
    if (Array.isArray(value)) return value.map((item) => scrub(item, key));
    if (!isJsonObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, scrub(item, name)]));
  };
  // Only strings have changed, so it is still a catalog.
  const scrubbed = scrub(catalog, '') as Catalog;
  // A resource is found by its URI, and often named after a connection string.
  return { ...scrubbed, resources: redactor.value(scrubbed.resources) };
}
