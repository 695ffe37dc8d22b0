import { isJsonObject, type JsonObject } from '../model/mcp';
import { PATIENCE } from './discovery';
import type { Offering } from './offering';
import { runsTasks, TASK_CAPABILITY } from './tasks';
import type { View } from './view';

/** What the hub says of itself when a session opens. */
export interface Greeting {
  capabilities: JsonObject;
  instructions?: string;
}

/** Only what works through the hub is advertised. */
const RELAYED_EXTENSIONS = ['io.modelcontextprotocol/ui'];

// Instructions go into every prompt, so together they get a budget, in characters.
const INSTRUCTIONS_BUDGET = 8_000;
const LEAST_SHARE = 200;

/** Tasks need a session to belong to, so only the legacy era offers them. */
export async function greet(view: View, { tasks = false } = {}): Promise<Greeting> {
  const bare = view.visitor.only !== undefined;
  const offerings = await view.offerings(bare ? PATIENCE.list : PATIENCE.greeting);
  const offered = offerings.filter((offering) => offering.whole || offering.tools.length > 0);
  const own = bare ? offered[0]?.basis.catalog : undefined;
  // Services come and go, so the shared endpoint offers everything from the start.
  const has = (name: string): boolean => !own || name in own.capabilities;
  const extensions = relayedExtensions(...offered.map(({ basis }) => basis.catalog.capabilities));
  const instructions = own ? own.instructions : combineInstructions(offered);
  return {
    capabilities: {
      tools: { listChanged: true },
      ...(has('prompts') && { prompts: { listChanged: true } }),
      ...(has('resources') && { resources: { listChanged: true, subscribe: true } }),
      ...(has('completions') && { completions: {} }),
      ...(has('logging') && { logging: {} }),
      ...(tasks && offered.some(({ basis }) => runsTasks(basis.catalog)) && { tasks: TASK_CAPABILITY }),
      ...(extensions && { extensions }),
    },
    ...(instructions && { instructions }),
  };
}

/** Those of an agent's capabilities that a service can use through the hub. */
export function relayedCapabilities(declared: JsonObject): JsonObject {
  const { sampling, elicitation, roots, tasks } = declared;
  const entries = Object.entries({ sampling, elicitation, roots, tasks, extensions: relayedExtensions(declared) });
  return Object.fromEntries(entries.filter(([, value]) => isJsonObject(value)));
}

function relayedExtensions(...capabilities: JsonObject[]): JsonObject | undefined {
  const entries = capabilities
    .flatMap(({ extensions }) => (isJsonObject(extensions) ? Object.entries(extensions) : []))
    .filter(([name]) => RELAYED_EXTENSIONS.includes(name));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

function combineInstructions(offerings: Offering[]): string {
  const instructing = offerings
    .map(({ basis }) => ({ prefix: basis.prefix, text: basis.catalog.instructions?.trim() ?? '' }))
    .filter(({ text }) => text !== '')
    .slice(0, INSTRUCTIONS_BUDGET / LEAST_SHARE);
  const share = Math.floor(INSTRUCTIONS_BUDGET / instructing.length);
  return instructing
    .map(({ prefix, text }) => {
      const fitted = text.length <= share ? text : `${text.slice(0, share).replace(/\s+\S*$|[\ud800-\udbff]$/, '')} …`;
      return `## ${prefix} (its tools are named ${prefix}__…)\n${fitted}`;
    })
    .join('\n\n');
}
