import { unwatchFile, watch, watchFile, type FSWatcher } from 'node:fs';
import { basename, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { HubError, messageOf, UNCOMPILED, type Problem } from '../model/errors';
import { REGISTRY_VERSION, registrySchema, type Registry } from '../model/registry';
import { Emitter } from '../platform/emitter';
import { makePrivateFolder, readIfPresent, writePrivateFile } from '../platform/files';
import { keepingComments } from './comments';
import { consistentRegistrySchema, formatRegistry, parseRegistry } from './document';

// Editors save in several steps; reading between them would report a broken file.
const SETTLE_MS = 50;
const POLL_MS = 1000;

/**
 * `registry.json` and the last good state read from it. Each state is immutable, and an entry that did not change
 * keeps its identity from one state to the next, so `===` tells what a change touched.
 */
export class RegistryStore {
  readonly file: string;
  readonly changed = new Emitter<{ before: Registry; after: Registry }>();
  readonly problemChanged = new Emitter();
  current: Registry = registrySchema.parse({ version: REGISTRY_VERSION }, UNCOMPILED);
  /** Why the file cannot be used. While there is one, the file is never written. */
  problem: Problem | undefined;

  /** False if the file has been unusable from the start. `current` is then empty, which is not the truth. */
  hasState = false;

  private bytes: Buffer | undefined;
  /** The file's text, if the user has written comments in it. */
  private commented: string | undefined;
  private watcher: FSWatcher | undefined;
  private settling: NodeJS.Timeout | undefined;
  private schemaWritten = false;

  constructor(private readonly home: string) {
    this.file = join(home, 'registry.json');
    makePrivateFolder(home);
    this.reload();
  }

  /** Applies hand edits as they are saved. */
  watch(): void {
    // Slow, but it sees through a link, and works on a network drive and when the system has run out of watches.
    watchFile(this.file, { interval: POLL_MS }, this.reloadSoon);
    try {
      const watcher = watch(this.home, (_event, name) => name === basename(this.file) && this.reloadSoon());
      this.watcher = watcher.on('error', () => watcher.close());
    } catch {
      // Polling remains.
    }
  }

  /**
   * Edits a copy of the latest state, hand edits included, and stores it before returning. `edit` runs again if the
   * file changes meanwhile, so it must be safe to repeat.
   */
  update<Result>(edit: (draft: Registry) => Result): Result {
    for (;;) {
      this.assertWritable();
      const draft = structuredClone(this.current);
      const result = edit(draft);
      const next = validated(draft);
      if (this.bytes && isDeepStrictEqual(next, this.current)) return result;
      const bytes = Buffer.from(this.commented ? keepingComments(this.commented, next) : formatRegistry(next));
      this.writeSchema();
      if (!sameBytes(readIfPresent(this.file), this.bytes)) continue;
      writePrivateFile(this.file, bytes);
      this.bytes = bytes;
      this.commented &&= bytes.toString();
      this.adopt(next);
      return result;
    }
  }

  /** Throws what `update` would, and stores nothing. For a change that must write elsewhere first. */
  assertAccepts(edit: (draft: Registry) => void): void {
    this.assertWritable();
    const draft = structuredClone(this.current);
    edit(draft);
    validated(draft);
  }

  assertWritable(): void {
    this.reload();
    if (this.problem) throw this.refusal(this.problem, 'Nothing can be changed');
  }

  assertHasState(): void {
    if (this.hasState) return;
    this.reload();
    if (this.problem) throw this.refusal(this.problem, 'The hub knows no service or agent');
  }

  close(): void {
    clearTimeout(this.settling);
    unwatchFile(this.file, this.reloadSoon);
    this.watcher?.close();
  }

  private refusal({ line, message }: Problem, consequence: string): HubError {
    const place = line === undefined ? this.file : `${this.file}, line ${line}`;
    return new HubError('storage', `${place}: ${message}. ${consequence} until that file is fixed.`);
  }

  private readonly reloadSoon = (): void => {
    clearTimeout(this.settling);
    this.settling = setTimeout(() => this.reload(), SETTLE_MS);
  };

  private reload(): void {
    let bytes: Buffer | undefined;
    try {
      bytes = readIfPresent(this.file);
    } catch (error) {
      return this.report({ message: messageOf(error) });
    }
    if (this.hasState && !this.problem && sameBytes(bytes, this.bytes)) return;
    this.bytes = bytes;
    // A missing file is most often an editor's save in progress, so the state stays.
    const parsed = bytes ? parseRegistry(bytes) : { registry: this.current, commented: this.commented };
    this.report('problem' in parsed ? parsed.problem : undefined);
    if ('problem' in parsed) return;
    this.hasState = true;
    this.commented = parsed.commented;
    this.adopt(parsed.registry);
  }

  private report(problem: Problem | undefined): void {
    const located = problem && { file: this.file, ...problem };
    if (isDeepStrictEqual(located, this.problem)) return;
    this.problem = located;
    this.problemChanged.emit();
  }

  private adopt(next: Registry): void {
    const before = this.current;
    if (isDeepStrictEqual(before, next)) return;
    this.current = {
      ...next,
      settings: isDeepStrictEqual(before.settings, next.settings) ? before.settings : next.settings,
      services: reuseUnchanged(before.services, next.services),
      agents: reuseUnchanged(before.agents, next.agents),
      workspaces: reuseUnchanged(before.workspaces, next.workspaces),
    };
    this.changed.emit({ before, after: this.current });
  }

  private writeSchema(): void {
    if (this.schemaWritten) return;
    const schema = z.toJSONSchema(registrySchema, { io: 'input', target: 'draft-7' });
    writePrivateFile(join(this.home, 'registry.schema.json'), JSON.stringify(schema), { durable: false });
    this.schemaWritten = true;
  }
}

function validated(draft: Registry): Registry {
  // The trip through JSON drops undefined fields, so that the state equals what a later read gives.
  const parsed = consistentRegistrySchema.safeParse(JSON.parse(JSON.stringify(draft)));
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.slice(0, 3);
  throw new HubError(
    issues[0]?.code === 'custom' ? 'conflict' : 'invalid',
    `${issues.map((i) => i.message).join('; ')}.`,
  );
}

function sameBytes(a: Buffer | undefined, b: Buffer | undefined): boolean {
  return a && b ? a.equals(b) : a === b;
}

function reuseUnchanged<Entry extends { id: string }>(before: Entry[], after: Entry[]): Entry[] {
  const byId = new Map(before.map((entry) => [entry.id, entry]));
  return after.map((entry) => {
    const old = byId.get(entry.id);
    return old && isDeepStrictEqual(old, entry) ? old : entry;
  });
}
