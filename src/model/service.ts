import { z } from 'zod';
import { clientIdSchema } from './client';
import { connectionSchema } from './connection';
import { slugSchema } from './slug-schema';

// Node fires a timer with a longer delay at once.
export const durationSchema = z
  .int()
  .positive()
  .max(2 ** 31 - 1);

export const serviceLimitsSchema = z.strictObject({
  timeoutMs: durationSchema.optional().describe('How long a call may go without a reply or progress.'),
  startTimeoutMs: durationSchema.optional(),
  idleTimeoutMs: durationSchema.optional(),
  keepWhileConnected: z
    .boolean()
    .optional()
    .describe('Keep a used process until its caller leaves. On by default for a command.'),
  maxConcurrent: z.int().positive().optional(),
  callsPerMinute: z.int().positive().optional(),
  retries: z.int().min(0).max(10).optional().describe('Further tries for a call that never reached the server.'),
  retryIdempotent: z.boolean().optional().describe('Also resend calls to read-only and idempotent tools.'),
  breakerFailures: z.int().positive().optional().describe('Failures in a row that open the circuit breaker.'),
  breakerCooldownMs: durationSchema.optional(),
});
export type ServiceLimits = z.infer<typeof serviceLimitsSchema>;

export const toolRuleSchema = z.enum(['allow', 'ask', 'block']);
export type ToolRule = z.infer<typeof toolRuleSchema>;

export const sourceSchema = z.strictObject({
  client: clientIdSchema,
  file: z.string(),
  name: z.string().describe("The entry's key in that file."),
  project: z.string().optional(),
  projectVariable: z.string().optional().describe('The variable in which that tool tells servers their project.'),
  fingerprints: z.record(z.string(), z.string()).default({}).describe('Each field as last imported, hashed.'),
});
export type Source = z.infer<typeof sourceSchema>;

export const serviceSchema = z.strictObject({
  id: z
    .string()
    .regex(/^[\w-]{1,64}$/)
    .describe('Never changes: the vault, cache and audit log refer to it.'),
  slug: slugSchema,
  description: z.string().optional(),
  enabled: z.boolean().default(true),
  scopes: z.array(z.string()).default([]).describe('Folders that the service is limited to. None means global.'),
  connection: connectionSchema,
  allowedTools: z.array(z.string()).default([]).describe('Tool names or patterns. Empty means no restriction.'),
  toolRules: z
    .record(z.string(), toolRuleSchema.exclude(['allow']))
    .default({})
    .describe('By tool name or pattern.'),
  holdChangedTools: z.boolean().default(false).describe('Hide new and changed tools until they are reviewed.'),
  sharing: z.enum(['caller', 'project', 'all']).default('caller'),
  sendRoots: z.boolean().optional().describe('By default on, unless the arguments already name folders.'),
  limits: serviceLimitsSchema.default({}),
  source: sourceSchema.optional(),
});
export type Service = z.infer<typeof serviceSchema>;

export const serviceDraftSchema = serviceSchema.omit({ id: true });
export type ServiceDraft = z.infer<typeof serviceDraftSchema>;

/** A value that a service lacks: an unset variable, or a vault entry that does not exist yet. */
export const missingValueSchema = z.object({ kind: z.enum(['env', 'vault']), name: z.string() });
export type MissingValue = z.infer<typeof missingValueSchema>;

/** The vault entry that fills a missing value. An unset variable is supplied for one service only. */
export function vaultNameFor(serviceId: string, { kind, name }: MissingValue): string {
  return kind === 'vault' ? name : `${serviceId}/unset/${name}`;
}

const instanceSchema = z.object({
  pid: z.number().optional(),
  project: z.string().optional(),
  runningCalls: z.number(),
});

export const healthSchema = z.object({
  state: z.enum(['disabled', 'sleeping', 'starting', 'running', 'needs-sign-in', 'needs-value', 'failed']),
  error: z.string().optional(),
  missing: z.array(missingValueSchema),
  instances: z.array(instanceSchema),
});
export type Health = z.infer<typeof healthSchema>;
