import { z } from 'zod';
import { agentSchema } from './agent';
import { LIMITS } from './limits';
import { DEFAULT_PORT } from './product';
import { durationSchema, serviceSchema } from './service';

export const REGISTRY_VERSION = 1;

export const settingsSchema = z.strictObject({
  port: z.int().min(0).max(65535).default(DEFAULT_PORT).describe('The HTTP port, on 127.0.0.1.'),
  tokenlessAgent: z.string().optional().describe('The agent that requests without a token act as. Off by default.'),
  stopped: z.boolean().default(false).describe('Refuses every call from every agent.'),
  approvalTimeoutMs: durationSchema.default(120_000).describe('How long a call waits for your approval.'),
  auditPayloads: z.boolean().default(false).describe("Store calls' arguments and results in the audit log."),
  auditMaxBytes: z
    .int()
    .min(4096)
    .default(512 * 1024 * 1024)
    .describe('The size of the whole audit log.'),
  mcpRegistryUrl: z
    .url()
    .default('https://registry.modelcontextprotocol.io')
    .describe('Where the catalog searches for servers.'),
});
export type Settings = z.infer<typeof settingsSchema>;

export const workspaceSchema = z.strictObject({
  id: z.string().regex(/^[\w-]{1,64}$/),
  name: z.string(),
  folders: z.array(z.string()).describe('Empty while the workspace is untrusted.'),
});

export const registrySchema = z.strictObject({
  $schema: z.string().default('./registry.schema.json'),
  version: z.literal(REGISTRY_VERSION),
  settings: settingsSchema.prefault({}),
  services: z.array(serviceSchema).max(LIMITS.services, `At most ${LIMITS.services} services are allowed`).default([]),
  agents: z.array(agentSchema).default([]),
  workspaces: z.array(workspaceSchema).default([]),
});
export type Registry = z.infer<typeof registrySchema>;
