import { PATIENCE } from '../../gateway/discovery';
import { readQualifiedName } from '../../gateway/names';
import type { Offering } from '../../gateway/offering';
import { exposes, isReadOnly, judgeStop, outOfScope, Refusal, serviceRule } from '../../gateway/policy';
import { publish } from '../../gateway/publication';
import { setAgentRule, setServiceRule } from '../../gateway/rule-edits';
import { resolveTool, startLookup } from '../../gateway/targets';
import type { View } from '../../gateway/view';
import type { Verdict } from '../../model/agent';
import type { HandlersOf } from '../../model/control/contract';
import type { PolicyGrid, policyMethods, ToolInfo } from '../../model/control/tools';
import type { Viewpoint } from '../../model/control/viewpoint';
import { HubError } from '../../model/errors';
import type { Tool } from '../../model/mcp';
import type { Service } from '../../model/service';
import { getOrCreate } from '../../platform/memo';
import { findAgent } from '../../registry/agents';
import { auditChange } from '../change-audit';
import type { HubParts } from '../parts';
import { findService, inDraft, viewFrom } from './lookup';

export function policyApi(parts: HubParts): HandlersOf<typeof policyMethods> {
  const { audit, gateway, pool, store } = parts;
  const { history } = gateway.context;

  /** People copy published names, which may be shortened; rules hold the service's own. */
  const ownName = ({ id, slug }: Service, tool: string): string => {
    const catalog = pool.lastCatalog(id);
    return (catalog && publish(catalog, slug).tools.byShownName.get(`${slug}__${tool}`)?.own.name) ?? tool;
  };

  return {
    'tool.list': async ({ connect, ...viewpoint }) => {
      const offerings = await everyOffering(viewFrom(parts, viewpoint), connect);
      return offerings.flatMap((offering) =>
        offering.publication.tools.entries.map((entry) => toolInfo(offering, entry)),
      );
    },
    'tool.search': async ({ query, limit, ...viewpoint }) => {
      const view = viewFrom(parts, viewpoint);
      const hits = await gateway.searchMode.search(view, query, limit);
      const offerings = new Map((await view.offerings(PATIENCE.none)).map((each) => [each.basis.service.id, each]));
      return hits.flatMap((hit) =>
        [offerings.get(hit.serviceId) ?? []].flat().map((offering) => toolInfo(offering, hit)),
      );
    },
    'tool.explain': ({ name, ...viewpoint }, { signal }) => explain(parts, viewFrom(parts, viewpoint), name, signal),
    'tool.setRule': ({ tools, rule, agent, ...ref }) => {
      const service = findService(parts, ref);
      store.update((draft) => {
        for (const tool of tools.map((name) => ownName(service, name))) {
          if (agent === undefined) setServiceRule(inDraft(draft.services, service), draft.agents, tool, rule);
          else setAgentRule(findAgent(draft, agent), service, tool, rule);
        }
      });
    },
    'tool.grid': (viewpoint) => policyGrid(parts, viewpoint),
    'tool.changes': () =>
      store.current.services.flatMap(({ id, slug, holdChangedTools }) =>
        history.pending(id).map((change) => ({
          serviceId: id,
          server: slug,
          tool: change.after.name,
          held: holdChangedTools,
          ...change,
        })),
      ),
    'tool.review': ({ tool, decision, ...ref }) => {
      const service = findService(parts, ref);
      const pending = history.pending(service.id).map(({ after }) => after.name);
      const tools = tool === undefined ? pending : pending.filter((name) => name === tool);
      if (tools.length === 0) throw new HubError('not-found', `Nothing of "${service.slug}" waits for that review.`);
      if (decision === 'block') {
        store.update((draft) => {
          for (const name of tools) setServiceRule(inDraft(draft.services, service), draft.agents, name, 'block');
        });
      }
      history.accept(service.id, tools);
      auditChange(audit, `tool.review.${decision}`, service.slug, tools);
    },
  };
}

/** Also of the services that the agent may not use, for the user to see why. Only the usable ones are started. */
async function everyOffering(view: View, connect: boolean): Promise<Offering[]> {
  if (connect) await view.offerings(PATIENCE.list);
  return view.offerings(PATIENCE.none, view.outlook.placements);
}

function toolInfo(offering: Offering, { own, shown }: { own: Tool; shown: Tool }): ToolInfo {
  const { id, slug } = offering.basis.service;
  return {
    name: shown.name,
    serviceId: id,
    server: slug,
    tool: own.name,
    definition: own,
    verdict: offering.verdict(own),
  };
}

/** Takes the same steps as a call would, short of making it. */
async function explain({ gateway, store }: HubParts, view: View, name: string, signal: AbortSignal): Promise<Verdict> {
  try {
    return (await resolveTool(startLookup(view, signal), name)).judge();
  } catch (error) {
    if (!(error instanceof Refusal)) throw gateway.pipeline.scrubbed(error);
    if (error.verdict.rule !== 'out-of-scope') return error.verdict;
    const slug = readQualifiedName(name)?.server;
    const scopes = store.current.services
      .filter((service) => service.slug === slug)
      .flatMap((service) => service.scopes);
    const elsewhere = scopes.length > 0 ? ` It is limited to ${scopes.join(', ')}.` : '';
    return { ...error.verdict, reason: error.verdict.reason + elsewhere };
  }
}

async function policyGrid(parts: HubParts, viewpoint: Viewpoint): Promise<PolicyGrid> {
  const offerings = await everyOffering(viewFrom(parts, { ...viewpoint, agent: undefined }), true);
  const { agents, settings } = parts.store.current;
  const reasons: Verdict[] = [];
  const indexes = new Map<string, number>();
  const indexOf = (verdict: Verdict): number => getOrCreate(indexes, verdict.reason, () => reasons.push(verdict) - 1);
  // A pinned agent may stand somewhere else than the user does.
  const columns = agents.map((agent) => ({
    agent,
    outlook: viewFrom(parts, { ...viewpoint, agent: agent.id }).outlook,
  }));

  const grid: PolicyGrid = { agents: agents.map(({ id }) => id), tools: [], reasons, verdicts: [] };
  for (const offering of offerings) {
    const { service } = offering.basis;
    const overruling = columns.map(
      ({ agent, outlook }) =>
        judgeStop(settings, agent) ?? (outlook.placementOf(service) ? undefined : outOfScope(service.slug)),
    );
    for (const { own } of offering.publication.tools.entries) {
      const rule = exposes(service, own.name) ? serviceRule(service, own.name) : 'block';
      grid.tools.push({ serviceId: service.id, server: service.slug, tool: own.name, readOnly: isReadOnly(own), rule });
      grid.verdicts.push(agents.map((agent, column) => indexOf(overruling[column] ?? offering.verdict(own, agent))));
    }
  }
  return grid;
}
