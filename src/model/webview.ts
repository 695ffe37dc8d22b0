import { z } from 'zod';
import { trafficEntrySchema } from './activity';
import { controlMethods } from './control/contract';
import { topicSchema } from './control/hub';
import { method, noInput, noOutput } from './control/method';
import { toolEvents } from './control/tools';
import { HubError, parseInput } from './errors';
import { type JsonObject, jsonObjectSchema } from './mcp';

// Everything that passes between a webview page and its window. Each side validates what arrives.

export const inspectorTabSchema = z.enum(['traffic', 'call', 'activity']);
export type InspectorTab = z.infer<typeof inspectorTabSchema>;

/** A page, and what to show on it. `service` is an id. */
export const destinationSchema = z.discriminatedUnion('page', [
  z.object({
    page: z.literal('inspector'),
    tab: inspectorTabSchema.optional(),
    /** `service.tool` or `service__tool`. */
    tool: z.string().optional(),
    /** The folder to call the tool in, where the workspace would not reach its service. */
    root: z.string().optional(),
  }),
  z.object({ page: z.literal('policy'), service: z.string().optional() }),
  z.object({ page: z.literal('service'), service: z.string().optional() }),
]);
export type Destination = z.infer<typeof destinationSchema>;
export type PageName = Destination['page'];
export type DestinationOf<Page extends PageName> = Extract<Destination, { page: Page }>;

export const remedySchema = z.enum(['sign-in', 'set-credential', 'restart', 'log', 'edit']);
export type Remedy = z.infer<typeof remedySchema>;

/** What the window does for a page by itself, without the hub. */
export const editorMethods = {
  'editor.copy': method(z.object({ text: z.string() }), noOutput),
  'editor.openText': method(z.object({ text: z.string(), language: z.enum(['json', 'plaintext']) }), noOutput),
  'editor.pickFolder': method(noInput, z.string().optional()),
  /** Runs the command that fixes a service, given by its id. */
  'editor.remedy': method(z.object({ remedy: remedySchema, service: z.string() }), noOutput),
  'editor.openPage': method(destinationSchema, noOutput),
  'editor.closePage': method(noInput, noOutput),
};

const agentUpdate = controlMethods['agent.update'];

export const pageMethods = {
  ...controlMethods,
  ...editorMethods,
  'agent.update': method(
    agentUpdate.input.extend({ changes: z.strictObject({ readOnly: z.boolean() }) }),
    agentUpdate.output,
  ),
};

/** A page shows text from servers, so it gets the methods that it needs and no more. */
const ALLOWED_METHODS = {
  inspector: [
    'hub.status',
    'service.list',
    'agent.list',
    'session.list',
    'tool.offer',
    'tool.list',
    'tool.search',
    'tool.call',
    'prompt.get',
    'resource.read',
    'audit.query',
    'audit.statistics',
    'editor.copy',
    'editor.openText',
    'editor.remedy',
    'editor.pickFolder',
    'editor.openPage',
  ],
  policy: [
    'service.list',
    'agent.list',
    'agent.update',
    'session.list',
    'tool.grid',
    'tool.setRule',
    'editor.pickFolder',
    'editor.openPage',
  ],
  service: [
    'service.list',
    'service.add',
    'service.update',
    'service.probe',
    'import.parse',
    'editor.pickFolder',
    'editor.closePage',
  ],
} as const satisfies Record<PageName, readonly (keyof typeof pageMethods)[]>;

export type PageMethod = (typeof ALLOWED_METHODS)[PageName][number];
export type PageInput<Name extends PageMethod> = z.input<(typeof pageMethods)[Name]['input']>;
export type PageOutput<Name extends PageMethod> = z.output<(typeof pageMethods)[Name]['output']>;

/** Gives the method's name if the page may make this call, and throws otherwise. */
export function permitCall(page: PageName, requested: string, input: JsonObject): PageMethod {
  const name = ALLOWED_METHODS[page].find((allowed) => allowed === requested);
  if (!name) throw new HubError('forbidden', `This page may not call ${requested}.`);
  // A variable such as PATH decides which program a service runs.
  if ('variables' in input) throw new HubError('forbidden', 'A page may not set variables.');
  parseInput(pageMethods[name].input, input);
  return name;
}

export const feedSchema = z.enum(['traffic', 'audit']);
export type Feed = z.infer<typeof feedSchema>;

export const pageMessageSchema = z.discriminatedUnion('type', [
  /** The window sends nothing before this. It comes again if the editor reloads the page. */
  z.object({ type: z.literal('ready') }),
  z.object({ type: z.literal('call'), id: z.int(), method: z.string(), input: jsonObjectSchema }),
  z.object({ type: z.literal('cancel'), id: z.int() }),
  z.object({ type: z.literal('watch'), feed: feedSchema, on: z.boolean() }),
]);
export type PageMessage = z.infer<typeof pageMessageSchema>;

export const surroundingsSchema = z.object({
  hub: z.discriminatedUnion('state', [
    z.object({ state: z.literal('connecting'), reason: z.string().optional() }),
    z.object({ state: z.literal('attached') }),
    z.object({ state: z.literal('failed'), message: z.string() }),
  ]),
  visible: z.boolean(),
  workspace: z.string(),
  /** Empty while the workspace is untrusted. */
  folders: z.array(z.string()),
  /** Paths in this folder are shown from `~`. Left out on Windows, as the editor does. */
  userFolder: z.string().optional(),
  /** Where the hub runs, in a remote window. */
  machine: z.string().optional(),
});
export type Surroundings = z.infer<typeof surroundingsSchema>;

export const pageTopicSchema = z.enum([...topicSchema.options, 'audit']);
export type PageTopic = z.infer<typeof pageTopicSchema>;

/** `elsewhere` marks a message whose root lies outside this window's folders. */
export const placedEntrySchema = trafficEntrySchema.extend({ elsewhere: z.boolean() });
export type PlacedEntry = z.infer<typeof placedEntrySchema>;

export const windowMessageSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('surroundings'), surroundings: surroundingsSchema }),
  z.object({ type: z.literal('show'), destination: destinationSchema }),
  z.object({ type: z.literal('result'), id: z.int(), output: z.unknown().optional() }),
  z.object({ type: z.literal('failure'), id: z.int(), message: z.string() }),
  z.object({ type: z.literal('changed'), topics: z.array(pageTopicSchema) }),
  z.object({ type: z.literal('progress'), progress: toolEvents.progress }),
  /** Oldest first. After a page was hidden or the hub moved, entries that it already has come again. */
  z.object({ type: z.literal('traffic'), entries: z.array(placedEntrySchema) }),
]);
export type WindowMessage = z.infer<typeof windowMessageSchema>;
