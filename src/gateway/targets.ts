import type { CallRecord } from '../model/activity';
import type { Verdict } from '../model/agent';
import { HubError } from '../model/errors';
import type { Catalog, JsonObject, Prompt, Tool } from '../model/mcp';
import { isText } from '../platform/long-integers';
import { unlessAborted } from '../platform/waiting';
import { PATIENCE } from './discovery';
import { looksHashed, readQualifiedName, type QualifiedName } from './names';
import type { Offering } from './offering';
import type { Placement } from './outlook';
import { blocksWhole, judge, judgeStop, judgeWholeService, Refusal } from './policy';
import type { NameTable } from './publication';
import { ResourceMap, type ResourceRoute } from './resource-map';
import type { View } from './view';

/** What a request turned out to mean. */
export interface Target {
  placement: Placement;
  offering: Offering;
  /** The service's own name or URI. */
  name: string;
  /** The verdict as things stand now, and against the catalog of the instance that would run it. */
  judge(live?: Catalog): Verdict;
}

/** Filled in as resolution gets further, so that a refusal is audited under the best names known. */
export type Trace = Pick<CallRecord, 'server' | 'serviceId' | 'tool'>;

export interface Lookup {
  view: View;
  trace: Trace;
  signal: AbortSignal;
}

export function startLookup(view: View, signal: AbortSignal): Lookup {
  return { view, signal, trace: { server: '', tool: '' } };
}

/** A name or URI that leads nowhere. */
export class UnknownName extends HubError {
  constructor(
    message: string,
    readonly uri?: string,
  ) {
    super('not-found', message);
  }
}

export async function resolveTool(lookup: Lookup, name: string): Promise<Target & { definition: Tool }> {
  const { view } = lookup;
  const { placement, offering, own } = await resolveName(lookup, name, {
    noun: 'tool',
    table: ({ publication }) => publication.tools,
    judgeName({ service }, tool) {
      const { agent } = view.outlook;
      const undecided = looksHashed(tool) && service.enabled && !blocksWhole(agent, service.slug);
      return undecided ? undefined : judge(agent, service, { tool });
    },
  });
  return {
    placement,
    offering,
    name: own.name,
    definition: own,
    judge(live = offering.basis.catalog) {
      const current = view.offering(view.outlook.refind(placement), live);
      const tool = current.publication.tools.byOwnName.get(own.name);
      if (!tool) throw unknown('tool', placement, own.name, live);
      return current.verdict(tool.own);
    },
  };
}

export async function resolvePrompt(lookup: Lookup, name: string): Promise<Target> {
  const { placement, offering, own } = await resolveName(lookup, name, {
    noun: 'prompt',
    table: ({ publication }) => publication.prompts,
    judgeName: ({ service }) => judgeWholeService(lookup.view.outlook.agent, service),
  });
  return wholeServiceTarget(lookup.view, placement, offering, own.name);
}

export async function resolveResource({ view, trace, signal }: Lookup, uri: string): Promise<Target & ResourceRoute> {
  const { only } = view.visitor;
  refuseIfStopped(view);
  if (only !== undefined) refuseIfDenied(judgeWholeService(view.outlook.agent, view.outlook.find(only).service));
  const offerings = await unlessAborted(signal, view.offerings(PATIENCE.list));
  const route = new ResourceMap(offerings, view.links).route(uri);
  const placement = route && view.outlook.placementOf(route.offering.basis.service);
  if (!route || !placement) throw new UnknownName(`No service here offers the resource ${uri}`, uri);
  Object.assign(trace, { server: placement.service.slug, serviceId: placement.service.id, tool: route.uri });
  return { ...route, ...wholeServiceTarget(view, placement, route.offering, route.uri) };
}

export function refuseIfDenied(verdict: Verdict | undefined): void {
  if (verdict?.action === 'deny') throw new Refusal(verdict);
}

export function refuseIfStopped({ outlook }: View): void {
  const stop = judgeStop(outlook.state.registry.settings, outlook.agent);
  if (stop) throw new Refusal(stop);
}

/** On a service's own endpoint, a name has no prefix. */
export function readName({ visitor: { only } }: View, name: string): QualifiedName | undefined {
  return only === undefined ? readQualifiedName(name) : { server: only, rest: name, published: false };
}

export function requireString(params: JsonObject, field: string): string {
  const value = params[field];
  if (!isText(value) || value === '') throw new HubError('invalid', `"${field}" must be a string.`);
  return value;
}

interface NameKind<Item extends Tool | Prompt> {
  noun: string;
  table(offering: Offering): NameTable<Item>;
  /** The verdict on a name alone, if there can be one, so that a refused call never starts a service. */
  judgeName(placement: Placement, name: string): Verdict | undefined;
}

async function resolveName<Item extends Tool | Prompt>(
  { view, trace, signal }: Lookup,
  name: string,
  kind: NameKind<Item>,
): Promise<{ placement: Placement; offering: Offering; own: Item }> {
  const parts = readName(view, name);
  if (!parts) {
    const { noun } = kind;
    throw new HubError('invalid', `Unknown ${noun} "${name}". Write it as service__${noun} or service.${noun}.`);
  }
  trace.server = parts.server;
  trace.tool = parts.rest;

  refuseIfStopped(view);
  const placement = view.outlook.find(parts.server, `${parts.server}.${parts.rest}`);
  const { service, caller, prefix } = placement;
  trace.server = service.slug;
  trace.serviceId = service.id;

  const { pool } = view.context;
  const findIn = (catalog: Catalog): { offering: Offering; own: Item } | undefined => {
    const offering = view.offering(placement, catalog);
    const { byOwnName, byShownName } = kind.table(offering);
    const entry = (parts.published && byShownName.get(`${prefix}__${parts.rest}`)) || byOwnName.get(parts.rest);
    return entry && { offering, own: entry.own };
  };

  let catalog = await pool.catalog(service, caller);
  let found = catalog && findIn(catalog);
  if (!found) {
    // The cache may be older than the server, so only the server can say that it has no such name.
    refuseIfDenied(kind.judgeName(placement, parts.rest));
    catalog = await unlessAborted(signal, pool.discover(service, caller));
    found = findIn(catalog);
    if (!found) throw unknown(kind.noun, placement, parts.rest, catalog);
  }
  trace.tool = found.own.name;
  return { placement, offering: found.offering, own: found.own };
}

function wholeServiceTarget(view: View, placement: Placement, offering: Offering, name: string): Target {
  return {
    placement,
    offering,
    name,
    judge: () => judgeWholeService(view.outlook.agent, view.outlook.refind(placement).service),
  };
}

function unknown(noun: string, { prefix }: Placement, name: string, { flaggedTools }: Catalog): UnknownName {
  const flagged = flaggedTools.find((tool) => tool.name === name);
  const cause = flagged ? ` that clients can use: ${flagged.reason}` : '.';
  return new UnknownName(`The service "${prefix}" has no ${noun} "${name}"${cause}`);
}
