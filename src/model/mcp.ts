import { z } from 'zod';

// Loose on purpose: the hub checks what it routes by, and relays every other field untouched.

export const jsonObjectSchema = z.record(z.string(), z.unknown());
export type JsonObject = z.infer<typeof jsonObjectSchema>;

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

const named = { name: z.string().min(1), description: z.string().optional() };

export const toolSchema = z.looseObject({
  ...named,
  inputSchema: jsonObjectSchema,
  outputSchema: jsonObjectSchema.optional(),
  annotations: jsonObjectSchema.optional(),
  _meta: jsonObjectSchema.optional(),
});
export type Tool = z.infer<typeof toolSchema>;

export const promptSchema = z.looseObject({
  ...named,
  arguments: z.array(z.looseObject({ ...named, required: z.boolean().optional() })).optional(),
});
export type Prompt = z.infer<typeof promptSchema>;

export const resourceSchema = z.looseObject({ ...named, uri: z.string() });
export type Resource = z.infer<typeof resourceSchema>;

export const resourceTemplateSchema = z.looseObject({ ...named, uriTemplate: z.string() });
export type ResourceTemplate = z.infer<typeof resourceTemplateSchema>;

/** A tool that is kept from agents because its definition would make clients reject the whole list. */
const flaggedToolSchema = z.object({ name: z.string(), reason: z.string() });

/** Everything that one service offers, under its own names. */
export const catalogSchema = z.object({
  capabilities: jsonObjectSchema,
  instructions: z.string().optional(),
  tools: z.array(toolSchema),
  flaggedTools: z.array(flaggedToolSchema),
  prompts: z.array(promptSchema),
  resources: z.array(resourceSchema),
  resourceTemplates: z.array(resourceTemplateSchema),
});
export type Catalog = z.infer<typeof catalogSchema>;

/** An MCP request or notification without its JSON-RPC frame. */
export interface McpMessage {
  method: string;
  params?: JsonObject;
}

export function metaOf({ _meta }: JsonObject): JsonObject | undefined {
  return isJsonObject(_meta) ? _meta : undefined;
}

/** The requests that are governed, counted and audited. */
export const CALL_METHODS: ReadonlySet<string> = new Set(['tools/call', 'prompts/get', 'resources/read']);

/** From least to most severe. */
export const logLevelSchema = z.enum(['debug', 'info', 'notice', 'warning', 'error', 'critical', 'alert', 'emergency']);

export function isLessSevere(level: unknown, than: string): boolean {
  const levels: unknown[] = logLevelSchema.options;
  return levels.indexOf(level) < levels.indexOf(than);
}

export const RPC = {
  parseError: -32700,
  invalidRequest: -32600,
  methodNotFound: -32601,
  invalidParams: -32602,
  internalError: -32603,
  refused: -32000,
  timeout: -32001,
  resourceNotFound: -32002,
  headerMismatch: -32020,
  missingCapability: -32021,
  unsupportedVersion: -32022,
} as const;

/** A JSON-RPC error, from a service or an agent, that travels on with its code and data. */
export class RpcError extends Error {
  override readonly name: string = 'RpcError';

  constructor(
    readonly code: number,
    message: string,
    readonly data?: unknown,
  ) {
    super(message);
  }
}

/** What definitions cost in a model's context. Roughly four characters of JSON make a token. */
export function estimateTokens(tools: readonly Tool[]): number {
  const characters = tools.reduce(
    (sum, { name, description, inputSchema }) => sum + JSON.stringify({ name, description, inputSchema }).length,
    0,
  );
  return Math.ceil(characters / 4);
}
