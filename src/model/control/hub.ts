import { z } from 'zod';
import { variablesSchema } from '../connection';
import { problemSchema } from '../error-schemas';
import { settingsSchema, workspaceSchema } from '../registry';
import { method, noInput, noOutput } from './method';
import { standpointSchema } from './viewpoint';

/** From lowest rank to highest. `background` is a window's `runInBackground`, and ranks with `serve`. */
export const hostKindSchema = z.enum(['command', 'bridge', 'window', 'background', 'serve']);
export type HostKind = z.infer<typeof hostKindSchema>;

export const endpointStateSchema = z.discriminatedUnion('state', [
  z.object({ state: z.literal('listening'), port: z.number(), url: z.string() }),
  z.object({ state: z.literal('failed'), port: z.number(), message: z.string() }),
  /** A CLI command hosts without the port. */
  z.object({ state: z.literal('off'), port: z.number() }),
]);
export type EndpointState = z.infer<typeof endpointStateSchema>;

export const statusSchema = z.object({
  version: z.string(),
  pid: z.number(),
  host: hostKindSchema,
  home: z.string(),
  endpoint: endpointStateSchema,
  stopped: z.boolean(),
  services: z.number(),
  enabledServices: z.number(),
  agents: z.number(),
  sessions: z.number(),
  processes: z.number(),
  problems: z.array(problemSchema),
});
export type Status = z.infer<typeof statusSchema>;

export const windowSchema = z.object({
  workspace: workspaceSchema,
  variables: variablesSchema,
  /** Lets the window's chat in as the editor agent for as long as this connection lasts. */
  chatToken: z.string().min(32),
  /** The editor's `http.proxy` and `http.noProxy`, which win over the variables. */
  proxy: z.object({ url: z.string(), bypass: z.array(z.string()) }).optional(),
});
export type EditorWindow = z.infer<typeof windowSchema>;

/** What a bridge says before it starts to relay MCP. */
export const bridgeHelloSchema = z.object({
  agent: z.string(),
  root: z.string(),
  variables: variablesSchema,
  /** The same after a reconnect, so that the next hub can resume the session. */
  session: z.uuid(),
});
export type BridgeHello = z.infer<typeof bridgeHelloSchema>;

export const checkSchema = z.object({
  name: z.string(),
  status: z.enum(['ok', 'warning', 'failed']),
  detail: z.string(),
  fix: z.string().optional(),
});
export type Check = z.infer<typeof checkSchema>;

export const hubMethods = {
  'hub.status': method(noInput, statusSchema),
  'hub.doctor': method(standpointSchema, z.array(checkSchema)),
  /** Moves to `port` or to a free one, and updates the AI tools that are connected over HTTP. */
  'hub.movePort': method(
    z.object({ port: z.int().min(1).max(65535).optional() }),
    z.object({ endpoint: endpointStateSchema, problems: z.array(problemSchema) }),
  ),
  'settings.get': method(noInput, settingsSchema),
  /** Changes the named settings. `null` restores a default. */
  'settings.update': method(z.record(z.string(), z.unknown()), settingsSchema),
  /** Sent after every attach, and whenever the folders or their trust change. */
  'window.announce': method(windowSchema, noOutput),
};

export const topicSchema = z.enum(['status', 'services', 'tools', 'agents', 'sessions', 'secrets', 'sources']);
export type Topic = z.infer<typeof topicSchema>;

export const hubEvents = {
  /** To every connection, coalesced: ask again for what these topics cover. */
  changed: z.object({ topics: z.array(topicSchema) }),
  /** To windows: an agent other than this window's chat used a service. Once per agent and hub. */
  outsideUse: z.object({ agent: z.string() }),
};
