import { z } from 'zod';
import { clientIdSchema } from './client';
import { slugSchema } from './slug-schema';

/** The editor's own chat. Its tokens are made by each window and live only in memory. */
export const EDITOR_AGENT_ID = 'editor';

/** The user, calling from the CLI or the inspector. It holds `*`, has no token and is never stored. */
export const OWNER_AGENT_ID = 'owner';

const patterns = z.array(z.string().min(1)).default([]);

export const agentPolicySchema = z.strictObject({
  allow: patterns.describe('Patterns such as *, github.* or github.get_*. Empty means nothing.'),
  block: patterns.describe('Exceptions to allow.'),
  ask: patterns.describe("Calls that wait for the user's approval."),
  approved: patterns.describe('Calls answered with "always", each as SERVICE-ID.TOOL.'),
  readOnly: z.boolean().default(false).describe('Only tools that are annotated as read-only.'),
  folders: z.array(z.string()).default([]).describe('Pins the agent: it can claim no root outside these.'),
  mode: z.enum(['full', 'search']).default('full'),
  pinnedTools: patterns.describe('Tools that stay listed in search mode.'),
  callsPerMinute: z.int().positive().optional(),
  callsPerDay: z.int().positive().optional(),
  stopped: z.boolean().default(false),
});
export type AgentPolicy = z.infer<typeof agentPolicySchema>;

export const agentSchema = z.strictObject({
  id: slugSchema,
  name: z.string().min(1),
  client: clientIdSchema.optional(),
  tokenHash: z
    .string()
    .regex(/^[0-9a-f]{64}$/)
    .optional(),
  ...agentPolicySchema.shape,
});
export type Agent = z.infer<typeof agentSchema>;

export const denialRuleSchema = z.enum([
  'hub-stopped',
  'agent-stopped',
  'agent-list',
  'agent-block',
  'out-of-scope',
  'service-disabled',
  'service-list',
  'service-block',
  'read-only',
  'held-for-review',
]);
export type DenialRule = z.infer<typeof denialRuleSchema>;

/** What happens if an agent calls a tool, and the rule that says so. */
export const verdictSchema = z.discriminatedUnion('action', [
  z.object({ action: z.literal('allow'), reason: z.string() }),
  z.object({ action: z.literal('ask'), rule: z.enum(['service-ask', 'agent-ask']), reason: z.string() }),
  z.object({ action: z.literal('deny'), rule: denialRuleSchema, reason: z.string() }),
]);
export type Verdict = z.infer<typeof verdictSchema>;
