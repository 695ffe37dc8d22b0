import { z } from 'zod';
import { clientIdSchema } from '../client';
import { problemSchema } from '../error-schemas';
import { serviceDraftSchema } from '../service';
import { method, noOutput } from './method';
import { standpointSchema } from './viewpoint';

/** The CLI sends its folder and environment, since a variable such as CODEX_HOME moves a tool's files. */
const fromShell = standpointSchema;

export const importStatusSchema = z.enum(['new', 'updated', 'conflict', 'unchanged']);
export type ImportStatus = z.infer<typeof importStatusSchema>;

export const importCandidateSchema = z.object({
  /** Identifies the entry from one scan to the next. */
  key: z.string(),
  name: z.string(),
  slug: z.string(),
  /** The file that holds it. */
  source: z.string(),
  client: clientIdSchema,
  scope: z.string().optional(),
  status: importStatusSchema,
  /** From a repository's own file that the user never approved. Offer it unticked: only `take` brings it in. */
  optIn: z.boolean().optional(),
  /** Its masked command line or URL. */
  summary: z.string(),
  /** What cannot be honoured, and what it needs before it can run. */
  notes: z.array(z.string()),
});
export type ImportCandidate = z.infer<typeof importCandidateSchema>;

export const importReportSchema = z.object({
  servers: z.array(importCandidateSchema),
  problems: z.array(problemSchema),
  /** Where the sources were copied, if anything was written. */
  backup: z.string().optional(),
});
export type ImportReport = z.infer<typeof importReportSchema>;

/** With neither `files` nor `text`, the known places are scanned, those in `projects` too. */
export const importRequestSchema = fromShell.extend({
  /** Trusted folders only. With `files` or `text`, the first is the scope of what they hold. */
  projects: z.array(z.string()).default([]),
  /** Folders of an untrusted workspace: nothing is read from them or for them, known or not. */
  untrusted: z.array(z.string()).default([]),
  files: z.array(z.string()).default([]),
  text: z.string().optional(),
  from: clientIdSchema.optional(),
});

/** How a tool reaches the hub: through the bridge, or with a URL and a token. */
export const viaSchema = z.enum(['stdio', 'http']);
export type Via = z.infer<typeof viaSchema>;

export const clientInfoSchema = z.object({
  id: clientIdSchema,
  name: z.string(),
  /** Whether it has left a config or folder on this machine. */
  found: z.boolean(),
  configFile: z.string(),
  connection: z.object({ via: viaSchema, agent: z.string() }).optional(),
  /** Services that it also reaches directly, past the hub's policy. */
  bypassed: z.array(z.object({ slug: z.string(), file: z.string() })),
});
export type ClientInfo = z.infer<typeof clientInfoSchema>;

/** A change to an AI tool's config. Secrets in `before` and `after` are masked. */
export const configChangeSchema = z.object({
  file: z.string(),
  before: z.string(),
  after: z.string(),
  switchedOff: z.array(z.string()),
  /** Slugs of services that wait for a sign-in. */
  needsSignIn: z.array(z.string()),
  /** Rules that could not be carried over, and entries that stay directly reachable. */
  notes: z.array(z.string()),
});
export type ConfigChange = z.infer<typeof configChangeSchema>;

export const findingSchema = z.object({
  kind: z.enum(['broken', 'plain-secret', 'command-not-found', 'drifted', 'served-twice', 'not-imported']),
  message: z.string(),
  server: z.string().optional(),
  /** For `import.apply`. */
  key: z.string().optional(),
  offset: z.number(),
  length: z.number(),
  fix: z.object({ title: z.string(), offset: z.number(), length: z.number(), text: z.string() }).optional(),
});
export type Finding = z.infer<typeof findingSchema>;

const client = z.object({ client: clientIdSchema });
const change = fromShell.extend({ client: clientIdSchema, dryRun: z.boolean().default(false) });

export const clientMethods = {
  'import.scan': method(importRequestSchema, importReportSchema),
  /** Takes the entries named in `take`, or all but `optIn` ones. A conflict is kept beside its rival unless `overwrite` names it. */
  'import.apply': method(
    importRequestSchema.extend({ take: z.array(z.string()).optional(), overwrite: z.array(z.string()).default([]) }),
    importReportSchema,
  ),
  /** Reads a README's snippet, a command line or a URL into drafts, and saves nothing. */
  'import.parse': method(
    z.object({ text: z.string() }),
    z.object({ drafts: z.array(serviceDraftSchema), problems: z.array(problemSchema) }),
  ),
  'client.list': method(fromShell.extend({ projects: z.array(z.string()).default([]) }), z.array(clientInfoSchema)),
  'client.connect': method(
    change.extend({ via: viaSchema.default('stdio'), switchOff: z.boolean().default(true) }),
    configChangeSchema,
  ),
  'client.disconnect': method(change, configChangeSchema),
  /** Makes an agent that holds `*`, and gives the entry to paste. By default over HTTP, in the common JSON form. */
  'client.entry': method(
    z.object({
      client: clientIdSchema.optional(),
      name: z.string().optional(),
      workspace: z.string().optional(),
      via: viaSchema.optional(),
    }),
    z.object({ agent: z.string(), text: z.string() }),
  ),
  'client.export': method(
    client.extend({ secrets: z.boolean().default(false), root: z.string().optional() }),
    z.object({ text: z.string(), problems: z.array(problemSchema) }),
  ),
  /** Finds problems in an open file. Gives none for a file that is no AI tool's config. */
  'client.inspect': method(fromShell.extend({ file: z.string(), text: z.string() }), z.array(findingSchema)),
  /** Starts to watch the known places, so that a change in one raises the `sources` topic. */
  'client.watch': method(z.object({ projects: z.array(z.string()) }), noOutput),
};
