import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { isJsonObject, type Catalog, type Tool } from '../model/mcp';
import type { Service } from '../model/service';
import { Emitter } from '../platform/emitter';
import { getOrCreate } from '../platform/memo';
import { readStateFile, writeStateFile } from '../platform/state-file';
import type { FileProblems } from './file-problems';

// Checked in full when it was listed. A copy would reorder its fields, which makes comparing it slow.
const toolSchema = z.custom<Tool>((tool) => isJsonObject(tool) && typeof tool.name === 'string');

const changeSchema = z.object({ before: toolSchema.optional(), after: toolSchema });
type DefinitionChange = z.infer<typeof changeSchema>;

const historySchema = z.object({
  version: z.literal(1),
  /** Newest last. A tool may have several, as some servers describe it differently in each project. */
  accepted: z.array(toolSchema),
  pending: z.array(changeSchema),
});
type History = z.infer<typeof historySchema>;

const VARIANTS_KEPT = 8;
const OBSERVE_DELAY_MS = 200;
const NONE: ReadonlySet<string> = new Set();

/** Remembers each tool's definition, and which changes the user has yet to review. */
export class ToolHistory {
  readonly changed = new Emitter();
  private readonly folder: string;
  private readonly pendingById = new Map<string, DefinitionChange[]>();
  private readonly noticed = new WeakSet<Catalog>();
  private readonly unobserved = new Map<Catalog, Service>();
  private unreviewed = new WeakMap<Catalog, ReadonlySet<string>>();

  constructor(
    home: string,
    private readonly problems: FileProblems,
  ) {
    this.folder = join(home, 'tool-history');
    problems.solved.on((file) => dirname(file) === this.folder && this.reconsider());
  }

  /** The tools to hide. The same set comes back until a review changes it. */
  held(service: Service, catalog: Catalog): ReadonlySet<string> {
    if (service.holdChangedTools) return this.observe(service, catalog);
    if (!this.noticed.has(catalog)) {
      // Nothing waits on the outcome, so the comparison stays off the path of the list or call.
      this.noticed.add(catalog);
      this.unobserved.set(catalog, service);
      if (this.unobserved.size === 1) this.catchUpSlowly(OBSERVE_DELAY_MS);
    }
    return NONE;
  }

  /** Compares the catalogs that were put off. */
  catchUp(most = Infinity): void {
    for (const [catalog, service] of [...this.unobserved].slice(0, most)) {
      this.unobserved.delete(catalog);
      this.observe(service, catalog);
    }
  }

  /** Records what differs from the accepted definitions, and gives those tools' names. */
  private observe(service: Service, catalog: Catalog): ReadonlySet<string> {
    return getOrCreate(this.unreviewed, catalog, () => this.compare(service, catalog));
  }

  pending(serviceId: string): DefinitionChange[] {
    this.catchUp();
    if (!this.pendingById.has(serviceId)) this.guarded(serviceId, () => this.read(serviceId));
    return this.pendingById.get(serviceId) ?? [];
  }

  accept(serviceId: string, tools: readonly string[]): void {
    const history = this.read(serviceId);
    if (!history) return;
    const settled = history.pending.map(({ after }) => after).filter(({ name }) => tools.includes(name));
    const accepted = [...byName([...history.accepted, ...settled]).values()].flatMap((all) =>
      all.slice(-VARIANTS_KEPT),
    );
    this.write(serviceId, { version: 1, accepted, pending: history.pending.filter((c) => !settled.includes(c.after)) });
    this.reconsider();
  }

  forget(serviceId: string): void {
    this.catchUp();
    this.guarded(serviceId, () => rmSync(this.file(serviceId), { force: true }));
    this.pendingById.delete(serviceId);
  }

  private reconsider(): void {
    this.unreviewed = new WeakMap();
    this.changed.emit();
  }

  /** One catalog a turn, so that hundreds of them hold up no call. */
  private catchUpSlowly(delayMs: number): void {
    setTimeout(() => {
      this.catchUp(1);
      if (this.unobserved.size > 0) this.catchUpSlowly(0);
    }, delayMs).unref();
  }

  private compare(service: Service, { tools }: Catalog): ReadonlySet<string> {
    const names = this.guarded(service.id, () => {
      const stored = this.read(service.id);
      const history: History = { version: 1, accepted: [...(stored?.accepted ?? [])], pending: [] };
      const variants = byName(history.accepted);
      const pending = new Map(stored?.pending.map((change) => [change.after.name, change]));
      const differing = new Set<string>();
      for (const tool of tools) {
        const known = variants.get(tool.name);
        if (known?.some((variant) => isSameDefinition(variant, tool))) continue;
        if (known || (stored && service.holdChangedTools)) {
          pending.set(tool.name, { ...(known && { before: known.at(-1) }), after: tool });
          differing.add(tool.name);
        } else {
          history.accepted.push(tool);
        }
      }
      history.pending = [...pending.values()];
      const flagged = !isDeepStrictEqual(history.pending, stored?.pending ?? []);
      if (flagged || history.accepted.length !== stored?.accepted.length) this.write(service.id, history);
      if (flagged) this.changed.emit();
      return differing;
    });
    // With no usable history, nothing can be told from a changed tool.
    return names ?? new Set(tools.map(({ name }) => name));
  }

  private read(serviceId: string): History | undefined {
    const history = readStateFile(this.file(serviceId), historySchema);
    this.pendingById.set(serviceId, history?.pending ?? []);
    return history;
  }

  private write(serviceId: string, history: History): void {
    writeStateFile(this.file(serviceId), history);
    this.pendingById.set(serviceId, history.pending);
  }

  private guarded<Result>(serviceId: string, action: () => Result): Result | undefined {
    return this.problems.attempt(this.file(serviceId), action);
  }

  private file(serviceId: string): string {
    return join(this.folder, `${serviceId}.json`);
  }
}

/** The text is much the quicker to compare, and differs for the same tool only if its fields have changed places. */
function isSameDefinition(a: Tool, b: Tool): boolean {
  return JSON.stringify(a) === JSON.stringify(b) || isDeepStrictEqual(a, b);
}

function byName(tools: readonly Tool[]): Map<string, Tool[]> {
  const groups = new Map<string, Tool[]>();
  for (const tool of tools) groups.set(tool.name, [...(groups.get(tool.name) ?? []), tool]);
  return groups;
}
