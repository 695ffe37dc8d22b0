import type { SessionInfo } from '../../model/control/agents';
import { HubError } from '../../model/errors';
import { LIMITS } from '../../model/limits';
import type { JsonObject } from '../../model/mcp';
import { Emitter } from '../../platform/emitter';
import type { Conversation, ConversationParts } from './conversation';
import { ModernConversation } from './modern-conversation';
import { openingRecord, type Arrival } from './opening';
import { overdue } from './retention';
import { Session } from './session';
import { SessionStore } from './session-store';

const SWEEP_MS = 10_000;
const PRUNE_EVERY_SWEEPS = 360;

/** The conversations that are open now. A session that is not among them may still be on disk. */
export class Conversations {
  readonly changed = new Emitter();
  private readonly store: SessionStore;
  private readonly open = new Map<string, Conversation>();
  private readonly sweeper = setInterval(() => this.sweep(), SWEEP_MS).unref();
  private sweeps = 0;

  constructor(
    private readonly parts: ConversationParts,
    home: string,
  ) {
    this.store = new SessionStore(home);
    parts.gateway.stateChanged.on(() => {
      const { state } = parts.gateway.context;
      for (const [key, { view }] of this.open) if (!state.hasAgent(view.visitor.agentId)) void this.end(key);
    });
  }

  get size(): number {
    return this.open.size;
  }

  get anyActive(): boolean {
    return [...this.open.values()].some(({ active }) => active);
  }

  list(): SessionInfo[] {
    return [...this.open.values()].map(({ info }) => info);
  }

  /** Opens a session for an `initialize` request, which the caller then passes to it. */
  begin(id: string, arrival: Arrival, params: JsonObject): Session {
    const record = openingRecord(arrival, params);
    return this.add(id, arrival, () => new Session({ ...this.parts, store: this.store }, id, arrival, record));
  }

  /** Finds a session, here or on disk. It answers only to the agent that opened it, on the same route. */
  session(id: string, arrival: Arrival): Session | undefined {
    const open = this.open.get(id);
    if (open) return open instanceof Session && isSameRoute(open.view.visitor, arrival) ? open : undefined;
    const record = this.store.load(id);
    if (!record || !isSameRoute(record, arrival)) return undefined;
    const session = this.add(id, arrival, () => new Session({ ...this.parts, store: this.store }, id, arrival, record));
    session.resume();
    return session;
  }

  modern(key: string, arrival: Arrival): ModernConversation {
    const open = this.open.get(key);
    if (open instanceof ModernConversation) return open;
    return this.add(key, arrival, () => new ModernConversation(this.parts, { ...arrival, capabilities: {} }));
  }

  /** Closes a conversation for good. */
  async end(key: string): Promise<void> {
    const stored = this.open.get(key) instanceof Session;
    this.unload(key);
    if (stored) await this.store.delete(key);
  }

  /** Closes a conversation, but leaves a session on disk. */
  unload(key: string): void {
    const conversation = this.open.get(key);
    if (!conversation) return;
    this.open.delete(key);
    conversation.close();
    this.changed.emit();
  }

  /** Unloads the conversations that have been quiet for too long, which lets their processes end. */
  sweep(now: number = Date.now()): void {
    for (const key of overdue(this.open, now)) this.unload(key);
    if (this.sweeps++ % PRUNE_EVERY_SWEEPS === 0) void this.store.prune(new Set(this.open.keys()));
  }

  close(): void {
    clearInterval(this.sweeper);
    for (const key of this.open.keys()) this.unload(key);
  }

  private add<Kind extends Conversation>(key: string, { agentId }: Arrival, create: () => Kind): Kind {
    const replaced = this.open.get(key);
    if (!replaced && this.open.size >= LIMITS.sessions) this.makeRoom(agentId);
    replaced?.close();
    const conversation = create();
    this.open.set(key, conversation);
    this.changed.emit();
    return conversation;
  }

  private makeRoom(forAgent: string): void {
    const [quietest] = overdue(this.open, Date.now(), forAgent);
    if (quietest) return this.unload(quietest);
    throw new HubError('limited', `Patchbay holds at most ${LIMITS.sessions} open MCP sessions. End some with DELETE.`);
  }
}

function isSameRoute(opened: Arrival, arrival: Arrival): boolean {
  return (
    opened.agentId === arrival.agentId &&
    opened.only === arrival.only &&
    opened.claims.workspace === arrival.claims.workspace &&
    opened.claims.bridge === arrival.claims.bridge
  );
}
