import { readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { UNCOMPILED } from '../model/errors';
import { catalogSchema, isJsonObject } from '../model/mcp';
import type { Catalog, Prompt, Resource, ResourceTemplate, Tool } from '../model/mcp';
import { writePrivateFile } from '../platform/files';
import { cacheFolder } from '../platform/state-home';
import type { Placement } from './definition/placement';
import { dialectSchema, type Dialect } from './session/dialects';

const MAX_ENTRIES = 32;
const MAX_VARIANTS = 6;

/** Definitions were checked when they were listed. Parsing them again would slow the launch and reorder their fields. */
function listOf<Item>(): z.ZodType<Item[]> {
  return z.custom<Item[]>(
    (list) => Array.isArray(list) && list.every((item) => isJsonObject(item) && typeof item.name === 'string'),
  );
}

const entrySchema = z.object({
  dialect: dialectSchema,
  /** What the service listed to clients with these profiles, newest first. */
  variants: z.array(
    z.object({
      profile: z.string(),
      catalog: catalogSchema.extend({
        tools: listOf<Tool>(),
        prompts: listOf<Prompt>(),
        resources: listOf<Resource>(),
        resourceTemplates: listOf<ResourceTemplate>(),
      }),
    }),
  ),
});
type Entry = z.infer<typeof entrySchema>;

/**
 * What one service listed, in a file for each way that its definition has resolved. All of it can be learned again, so
 * a file that cannot be read counts as absent, and another format gets another folder.
 */
export class CatalogCache {
  private readonly folder: string;
  /** By key, oldest first. An entry is undefined until its file has been read. */
  private index: Map<string, Entry | undefined> | undefined;

  constructor(home: string, serviceId: string) {
    this.folder = join(cacheFolder(home), 'catalogs-1', serviceId);
  }

  /** The list for the placement's capabilities, or else the one made for the best equipped client. */
  catalog(placement: Placement): Catalog | undefined {
    const variants = this.entryFor(placement)?.variants ?? [];
    return (variants.find(({ profile }) => profile === placement.profile) ?? richest(variants))?.catalog;
  }

  dialect(placement: Placement): Dialect | undefined {
    return this.entryFor(placement)?.dialect;
  }

  latest(): Catalog | undefined {
    return richest(this.read([...this.entries.keys()].at(-1) ?? '')?.variants ?? [])?.catalog;
  }

  /** An equal catalog that has been handed out before, or else this one. */
  intern(placement: Placement, catalog: Catalog): Catalog {
    const known = this.entryFor(placement)?.variants.find((variant) => isDeepStrictEqual(variant.catalog, catalog));
    return known?.catalog ?? catalog;
  }

  /** Takes a scrubbed and interned catalog. If the file cannot be written this throws, but the catalog is remembered. */
  store(placement: Placement, catalog: Catalog, dialect: Dialect): void {
    const { launchKey, definition, profile } = placement;
    const key = this.entries.has(launchKey) || isAboutProject(catalog, placement) ? launchKey : definition.key;
    const before = this.read(key);
    const others = before?.variants.filter((variant) => variant.profile !== profile) ?? [];
    const replaced = before?.variants.find((variant) => !others.includes(variant));
    if (replaced?.catalog === catalog && before?.dialect === dialect) return;

    // When one variant has changed, the service has, and the others are out of date too.
    const kept = replaced && replaced.catalog !== catalog ? [] : others;
    const entry = { dialect, variants: [{ profile, catalog }, ...kept].slice(0, MAX_VARIANTS) };
    this.entries.delete(key);
    this.entries.set(key, entry);
    writePrivateFile(this.fileOf(key), JSON.stringify(entry), { durable: false });
    for (const old of [...this.entries.keys()].slice(0, -MAX_ENTRIES)) {
      this.entries.delete(old);
      rmSync(this.fileOf(old), { force: true });
    }
  }

  /** Throws if the files cannot be removed, but they are not read again. */
  clear(): void {
    this.index = new Map();
    rmSync(this.folder, { recursive: true, force: true });
  }

  private get entries(): Map<string, Entry | undefined> {
    return (this.index ??= new Map(this.storedKeys().map((key) => [key, undefined])));
  }

  private storedKeys(): string[] {
    try {
      const keys = readdirSync(this.folder).flatMap((name) => /^(\w+)\.json$/.exec(name)?.[1] ?? []);
      return keys.sort((a, b) => statSync(this.fileOf(a)).mtimeMs - statSync(this.fileOf(b)).mtimeMs);
    } catch {
      return [];
    }
  }

  private entryFor({ launchKey, definition }: Placement): Entry | undefined {
    return this.read(launchKey) ?? this.read(definition.key);
  }

  private read(key: string): Entry | undefined {
    if (this.entries.has(key) && !this.entries.get(key)) {
      try {
        this.entries.set(key, entrySchema.parse(JSON.parse(readFileSync(this.fileOf(key), 'utf8')), UNCOMPILED));
      } catch {
        this.entries.delete(key);
      }
    }
    return this.entries.get(key);
  }

  private fileOf(key: string): string {
    return join(this.folder, `${key}.json`);
  }
}

function richest(variants: Entry['variants']): Entry['variants'][number] | undefined {
  // A profile is a JSON object, with a colon for each thing that the client can do.
  return variants.toSorted((a, b) => b.profile.split(':').length - a.profile.split(':').length)[0];
}

/** Such a list is not shown in any other project. A process's resources are most often what it finds where it runs. */
function isAboutProject(catalog: Catalog, { project: folder, definition }: Placement): boolean {
  if (folder === undefined) return false;
  if (definition.connection.transport === 'stdio' && catalog.resources.length > 0) return true;
  const text = JSON.stringify(catalog);
  return text.includes(JSON.stringify(folder).slice(1, -1)) || text.includes(pathToFileURL(folder).pathname);
}
