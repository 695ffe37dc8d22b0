import { HubError, parseInput } from '../model/errors';
import type { JsonObject, Tool } from '../model/mcp';
import { roundLongIntegers } from '../platform/long-integers';
import type { Channel } from './channel';
import { PATIENCE } from './discovery';
import type { Invocation } from './invocation';
import { usesSearch } from './lists';
import type { Offering } from './offering';
import type { Pipeline } from './pipeline';
import { Refusal } from './policy';
import type { Published } from './publication';
import { CALL_TOOL, callArgumentsSchema, SEARCH_TOOL, searchArgumentsSchema } from './search/meta-tools';
import type { ToolIndex } from './search/tool-index';
import type { View } from './view';

export interface SearchHit extends Published<Tool> {
  serviceId: string;
}

interface IndexEntry extends SearchHit {
  server: string;
  serverDescription?: string;
  tool: string;
  definition: Tool;
}

const INDEXES_KEPT = 8;
const NEAREST_NAMES = 5;
/** Keywords that two neighbouring long integers, once rounded, could fail wrongly. */
const NEEDS_EXACT_NUMBERS = /"(uniqueItems|multipleOf|exclusiveM(in|ax)imum)"/;

/** `search_tools` and `call_tool`, which stand in for a long list. */
export class SearchMode {
  /** Newest last. Each covers exactly one set of visible tools, so hidden ones cannot even sway a ranking. */
  private indexes: { covers: unknown[]; index: Promise<ToolIndex<IndexEntry>> }[] = [];

  constructor(private readonly pipeline: Pipeline) {}

  /** Runs any call, whether it names one of the two tools or something of a service. */
  call(view: View, invocation: Invocation, channel: Channel): Promise<JsonObject> {
    const { name } = invocation.params;
    const isMetaTool = invocation.method === 'tools/call' && (name === SEARCH_TOOL.name || name === CALL_TOOL.name);
    if (!isMetaTool || !usesSearch(view)) return this.pipeline.run(view, invocation, channel);
    const answer =
      name === SEARCH_TOOL.name ? this.searchTools(view, invocation) : this.callTool(view, invocation, channel);
    return answer.catch((error: unknown) => {
      // A model reads a tool's error and corrects itself; many clients keep a protocol error from it.
      if (!(error instanceof HubError) || channel.controller.signal.aborted) throw error;
      return { content: [{ type: 'text', text: error.message }], isError: true };
    });
  }

  async search(view: View, query: string, limit: number): Promise<SearchHit[]> {
    const offerings = await view.offerings(PATIENCE.list);
    const { ToolIndex } = await import('./search/tool-index');
    const covers = offerings.flatMap(({ tools, basis }) => [tools, basis.service.description]);
    const cached = this.indexes.find(
      (each) => each.covers.length === covers.length && each.covers.every((part, at) => part === covers[at]),
    ) ?? { covers, index: ToolIndex.of(offerings.flatMap(indexEntries)) };
    this.indexes = [...this.indexes.filter((each) => each !== cached), cached].slice(-INDEXES_KEPT);
    return (await cached.index).search(query, limit);
  }

  private async searchTools(view: View, { params }: Invocation): Promise<JsonObject> {
    const { query, limit } = parseInput(searchArgumentsSchema, params.arguments ?? {});
    const hits = await this.search(view, query, limit);
    const tools = hits.map(({ shown: { name, description, inputSchema } }) => ({ name, description, inputSchema }));
    const known = new Set((await view.offerings(PATIENCE.none)).map(({ basis }) => basis.prefix));
    const unavailable = view.outlook.reachable.map(({ prefix }) => prefix).filter((prefix) => !known.has(prefix));
    // Otherwise a model would conclude that such a service has no tool for the job.
    const found = { tools, ...(unavailable.length > 0 && { unavailableServices: unavailable }) };
    return { content: [{ type: 'text', text: JSON.stringify(found) }], structuredContent: found };
  }

  private async callTool(view: View, { params }: Invocation, channel: Channel): Promise<JsonObject> {
    const { name, arguments: input } = parseInput(callArgumentsSchema, params.arguments ?? {});
    const check = (definition: Tool): Promise<void> => checkArguments(definition, input);
    try {
      return await this.pipeline.run(
        view,
        { method: 'tools/call', params: { ...params, name, arguments: input }, check },
        channel,
      );
    } catch (error) {
      if (!isWrongName(error)) throw error;
      const advice = await nearestAdvice(name, await view.offerings(PATIENCE.list));
      throw new HubError(error.code, `${error.message} ${advice ?? `Use ${SEARCH_TOOL.name}.`}`);
    }
  }
}

/** A sentence that names the tools most like `name`, if any is. */
export async function nearestAdvice(name: string, offerings: Offering[]): Promise<string | undefined> {
  const { nearestNames } = await import('./search/nearest');
  const names = offerings.flatMap(({ tools }) => tools.map(({ shown }) => shown.name));
  const nearest = nearestNames(name, names, NEAREST_NAMES);
  return nearest.length > 0 ? `The nearest names are: ${nearest.join(', ')}.` : undefined;
}

class BadArguments extends HubError {}

function isWrongName(error: unknown): error is HubError {
  if (!(error instanceof HubError) || error instanceof BadArguments) return false;
  const notListed = error instanceof Refusal && error.verdict.rule === 'agent-list';
  return notListed || error.code === 'not-found' || error.code === 'invalid';
}

function indexEntries({ tools, basis: { service, prefix, catalog } }: Offering): IndexEntry[] {
  const serverDescription = service.description ?? catalog.instructions;
  return tools.map(({ own, shown }) => ({
    own,
    shown,
    serviceId: service.id,
    server: prefix,
    serverDescription,
    tool: own.name,
    definition: own,
  }));
}

/** The model has not seen this tool's schema in its list, so a mistake is answered with it. */
async function checkArguments({ inputSchema }: Tool, input: JsonObject): Promise<void> {
  const rounded = roundLongIntegers(input);
  if (rounded !== input && NEEDS_EXACT_NUMBERS.test(JSON.stringify(inputSchema))) return;
  const { CfWorkerJsonSchemaValidator } = await import('@modelcontextprotocol/server/validators/cf-worker');
  let mistake: string | undefined;
  try {
    const validate = new CfWorkerJsonSchemaValidator().getValidator(structuredClone(inputSchema));
    mistake = validate(rounded).errorMessage;
  } catch {
    // A schema that cannot be evaluated here is left to the service.
  }
  if (mistake === undefined) return;
  throw new BadArguments(
    'invalid',
    `The arguments do not fit: ${mistake}\nInput schema: ${JSON.stringify(inputSchema)}`,
  );
}
