import type { z } from 'zod';
import { HubError } from '../../model/errors';
import { LIMITS } from '../../model/limits';
import { isJsonObject, promptSchema, resourceSchema, resourceTemplateSchema, RPC, RpcError } from '../../model/mcp';
import type { Catalog, JsonObject, McpMessage, Tool } from '../../model/mcp';
import { roundLongIntegers } from '../../platform/long-integers';
import { flawOf } from './tool-flaws';

export type ListName = 'tools' | 'prompts' | 'resources';
export type Ask = (request: McpMessage) => Promise<JsonObject>;

/** Reads every page of one of a service's lists, as a part of its catalog. */
export async function readList(name: ListName, ask: Ask): Promise<Partial<Catalog>> {
  if (name === 'tools') return sortTools(await readPages(ask, 'tools/list', 'tools', 'name'));
  if (name === 'prompts') {
    return { prompts: sound(promptSchema, await readPages(ask, 'prompts/list', 'prompts', 'name')) };
  }
  const [resources, templates] = await Promise.all([
    readPages(ask, 'resources/list', 'resources', 'uri'),
    readPages(ask, 'resources/templates/list', 'resourceTemplates', 'uriTemplate'),
  ]);
  return { resources: sound(resourceSchema, resources), resourceTemplates: sound(resourceTemplateSchema, templates) };
}

/** Too many tools are refused. Other lists are cut at the same length, as what is left out can still be asked for. */
async function readPages(ask: Ask, method: string, field: string, identity: string): Promise<unknown[]> {
  const items = new Map<unknown, unknown>();
  const cursors = new Set<string>();
  let size = 0;
  for (let cursor: string | undefined; ;) {
    const page = await ask({ method, ...(cursor !== undefined && { params: { cursor } }) }).catch(emptyIfUnknown);
    // Catalogs are stored and compared, which a marked integer would not survive.
    const listed = roundLongIntegers(page[field] ?? []);
    if (!Array.isArray(listed)) throw new HubError('upstream', `its answer to ${method} holds no list`);
    for (const item of listed) {
      const key: unknown = (isJsonObject(item) ? item[identity] : undefined) ?? item;
      if (!items.has(key)) items.set(key, withoutNulls(item));
    }
    size += JSON.stringify(page).length;
    if (Math.max(items.size, cursors.size) > LIMITS.tools || size > LIMITS.messageBytes) {
      const limit = `${LIMITS.tools} tools or ${LIMITS.messageBytes / 2 ** 20} MiB`;
      if (field === 'tools') throw new HubError('limited', `its list is beyond the limit of ${limit}`);
      return [...items.values()].slice(0, LIMITS.tools);
    }
    cursor = typeof page.nextCursor === 'string' ? page.nextCursor : '';
    if (cursor === '' || cursors.has(cursor)) return [...items.values()];
    cursors.add(cursor);
  }
}

/** Many servers declare resources and know nothing of templates. */
function emptyIfUnknown(error: unknown): JsonObject {
  if (error instanceof RpcError && error.code === RPC.methodNotFound) return {};
  throw error;
}

/** Some SDKs write a field that is not set as null, which clients refuse. */
function withoutNulls(item: unknown): unknown {
  if (!isJsonObject(item) || !Object.values(item).includes(null)) return item;
  return Object.fromEntries(Object.entries(item).filter(([, value]) => value !== null));
}

/** The items themselves are kept, not the schema's copies, so that their fields stay in order. */
function sound<Item>(schema: z.ZodType<Item>, items: unknown[]): Item[] {
  return items.filter((item): item is Item => schema.safeParse(item).success);
}

function sortTools(listed: unknown[]): Pick<Catalog, 'tools' | 'flaggedTools'> {
  const flaggedTools: Catalog['flaggedTools'] = [];
  const tools = listed.filter((tool, index): tool is Tool => {
    const reason = flawOf(tool);
    const name = isJsonObject(tool) && typeof tool.name === 'string' && tool.name ? tool.name : `(tool ${index + 1})`;
    if (reason !== undefined) flaggedTools.push({ name, reason });
    return reason === undefined;
  });
  return { tools, flaggedTools };
}
