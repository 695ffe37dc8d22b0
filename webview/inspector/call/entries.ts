import type { Offer, ToolInfo } from '../../../src/model/control/tools';
import type { JsonObject, Prompt, Tool } from '../../../src/model/mcp';
import { matcherFor } from '../../ui/filter';

type EntryKind = 'tool' | 'prompt' | 'resource';

/** A tool, prompt or resource, reduced to what it takes to list it and to make its form. */
export interface Entry {
  kind: EntryKind;
  /** The name to call it by, or a resource's URI or URI template. */
  name: string;
  title: string;
  description?: string;
  schema: JsonObject;
  annotations?: JsonObject;
}

/** A call to set up: one replayed from the traffic, or a tool picked elsewhere in the editor. */
export interface CallRequest {
  kind: EntryKind;
  /** As published, or `service.name`, or a resource's URI. */
  name: string;
  arguments?: JsonObject;
  /** Who made the call. Without one, the user makes it, in this workspace unless there is a `root`. */
  agent?: string;
  root?: string;
}

export function entryKey({ kind, name }: Entry): string {
  return `${kind}:${name}`;
}

export function entriesOf({ tools, prompts, resources, resourceTemplates }: Offer): Entry[] {
  return [
    ...tools.map(toolEntry),
    ...resources.map((resource) => resourceEntry(resource.uri, resource)),
    ...resourceTemplates.map((template) => resourceEntry(template.uriTemplate, template)),
    ...prompts.map(promptEntry),
  ];
}

/** Names that hold the query come first, then the hub's ranking, then whatever else mentions it. */
export function searchEntries(entries: readonly Entry[], query: string, ranked: readonly ToolInfo[]): Entry[] {
  const matches = matcherFor(query);
  const byKey = new Map(entries.map((entry) => [entryKey(entry), entry]));
  // In search mode, an agent finds tools that its list does not hold.
  const found = ranked.map(knownToolEntry).map((entry) => byKey.get(entryKey(entry)) ?? entry);
  const named = new Set(entries.filter(({ name, title }) => matches(name, title)));
  return [
    ...new Set([
      ...found.filter((entry) => named.has(entry)),
      ...named,
      ...found,
      ...entries.filter(({ name, description }) => matches(name, description)),
    ]),
  ];
}

export function listedEntry({ kind, name }: CallRequest, entries: readonly Entry[]): Entry | undefined {
  const published = kind === 'resource' ? name : name.replace('.', '__');
  return entries.find((entry) => entry.kind === kind && (entry.name === name || entry.name === published));
}

/**
 * For a name that the caller's lists lack. The tool may be hidden from it, or published under a shortened name.
 * Any other name can still be sent, to see how the hub refuses it.
 */
export function unlistedEntry({ kind, name }: CallRequest, tools: readonly ToolInfo[] = []): Entry {
  if (kind === 'resource') return resourceEntry(name, { name });
  const known = tools.find((info) => info.name === name || `${info.server}.${info.tool}` === name);
  return known ? knownToolEntry(known) : { kind, name, title: name, schema: {} };
}

function knownToolEntry({ name, definition }: ToolInfo): Entry {
  return toolEntry({ ...definition, name });
}

function toolEntry({ name, description, inputSchema, annotations }: Tool): Entry {
  return { kind: 'tool', name, title: name, description, schema: inputSchema, annotations };
}

function promptEntry({ name, description, arguments: parameters = [] }: Prompt): Entry {
  const properties = Object.fromEntries(
    parameters.map((parameter) => [parameter.name, { type: 'string', description: parameter.description }]),
  );
  const required = parameters.filter((parameter) => parameter.required).map((parameter) => parameter.name);
  return { kind: 'prompt', name, title: name, description, schema: { properties, required } };
}

function resourceEntry(uri: string, { name, description }: { name: string; description?: string }): Entry {
  const help = uri.includes('{') ? 'Replace each part in braces with a value.' : undefined;
  const schema = { properties: { uri: { type: 'string', description: help } }, required: ['uri'] };
  return { kind: 'resource', name: uri, title: name, description: description ?? uri, schema };
}
