import type { Connection, StdioConnection } from '../model/connection';
import type { JsonObject } from '../model/mcp';
import type { ServiceDraft } from '../model/service';
import type { Path, SyntaxName } from './config/syntax';
import type { Fields } from './entries/fields';
import type { VariableSyntax } from './entries/variables';
import type { Machine } from './machine';

/** All that is particular to one AI tool. Each has a file in `tools/` and a line in `known-clients.ts`. */
export interface ClientDescription {
  id: string;
  name: string;
  /** Connect edits the first of these that exists. */
  userFiles(machine: Machine): string[];
  /** The one of them that lies beneath the others, though it is listed last. */
  legacyUserFile?(machine: Machine): string;
  /** Relative to a project, with `/` between segments. */
  projectFiles: string[];
  /** Whether it also reads project files in the folders above the project. */
  readsParents?: boolean;
  /** Whether entries of one name are laid over each other: those of its user files in their order, then a project's. */
  mergesEntries?: boolean;
  /** Whether it makes a folder `<file>.lock` while it writes its user file. */
  locksFile?: boolean;
  toolLimit?: number;
  /** How long it waits for a call, unless the entry says otherwise. */
  defaultTimeoutMs?: number;

  syntax: SyntaxName;
  /** The key that holds the servers. */
  wrapper: string;
  /** What it calls each field of an entry. A field that it lacks is left out. */
  keys: EntryKeys;
  /** What it writes as `type` for each transport that it has; `null` where it writes none. */
  types: Partial<Record<Connection['transport'], string | null>>;
  /** What a URL with no `type` means, if not `http`. */
  bareUrl?: 'sse';
  /** The flag that switches an entry off. With none, Connect has to take the entry out. */
  toggle?: Toggle;
  /** A later version's table within `wrapper`. Its entries have a flag of their own, and are not merged. */
  newerTable?: { key: string; toggle: Toggle; settings: string[] };
  /** Common fields that it is known to pass over, so that they must have no effect here either. */
  ignores?: string[];
  /** Whether `command` may hold the arguments too. */
  splitsCommand?: boolean;
  variables: VariableSyntax[];
  /** What it expands besides in `.mcp.json`, which it shares with other tools. */
  sharedFileVariables?: VariableSyntax[];
  inheritEnv: StdioConnection['inheritEnv'];
  /** The variable in which it tells a server the project's folder. */
  projectVariable?: string;

  /** Reads the fields that only this tool has. */
  read?(fields: Fields, draft: ServiceDraft): void;
  /** Turns an entry made from `keys` into this tool's form. */
  write?(entry: JsonObject): JsonObject;
  /** Takes references out of a connection that is about to be written, and gives the fields that stand for them. */
  liftReferences?(connection: Connection): JsonObject;
  /** Added to the hub's own HTTP entry. */
  hubFields?: JsonObject;

  /** The projects that its user file remembers. */
  projects?(config: JsonObject): KnownProject[];
  /** What its settings outside an entry say about it. */
  standing?(entry: EntryPlace, settings: Settings): Promise<Standing>;
  /** The user's rules on tools, or a project's. They stop matching once the hub has renamed the tools. */
  rules?(settings: Settings, project?: string): Promise<Rule[]>;
  /** A list in its user file that a server must be on, if the list is there. */
  admissionList?: Path;
  /** A list in its user file that switches off entries of a project's own file. */
  rejectionList?(project: string): Path;
}

export type Toggle = 'enabled' | 'disabled';

export interface EntryKeys {
  env: string;
  url: string;
  headers: string;
  cwd?: string;
  envFile?: string;
  allowedTools?: string;
  blockedTools?: string;
  timeout?: TimeField;
  startTimeout?: TimeField;
}

export interface TimeField {
  key: string;
  unit: 'ms' | 's';
}

export const USUAL_KEYS: EntryKeys = { env: 'env', url: 'url', headers: 'headers' };

export interface KnownProject {
  folder: string;
  /** Where the user file keeps servers for this project. */
  servers?: Path;
}

export interface EntryPlace {
  name: string;
  project?: string;
  inProjectFile: boolean;
}

export interface Standing {
  off?: boolean;
  /** For an entry in a project's own file: the user has already let this tool run it. */
  approved?: boolean;
}

export interface Settings {
  machine: Machine;
  /** The tool's user file, or all of them if it merges them. */
  config: JsonObject;
  /** Another file. One that is missing or broken is empty. */
  read(file: string, syntax?: SyntaxName): Promise<JsonObject>;
}

/** `server` and `tool` may hold `*`. */
export type Rule =
  | { action: 'block' | 'ask'; server: string; tool: string }
  /** `name` is the server's name, `_` and the tool's, which only the list of servers can tell apart. */
  | { action: 'block' | 'ask'; name: string }
  | { action: 'report'; message: string };
