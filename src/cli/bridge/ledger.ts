import { markLongIntegers, stringifyRelayed } from '../../platform/long-integers';

type Id = string | number;

/** What the bridge reads of a JSON-RPC message. The rest is for the hub and the agent to judge. */
interface Message {
  id?: Id;
  method?: string;
  params?: { requestId?: Id };
}

interface Request {
  line: string;
  method: string;
  /** How many hubs it has been sent to. */
  sends: number;
}

const LISTEN = 'subscriptions/listen';
const CANCELLED = 'notifications/cancelled';
const INTERNAL_ERROR = -32603;

/** The hub answers these from what it knows, and runs nothing that the agent asked for, so asking twice is harmless. */
const OPENS_OR_LISTS = /^(initialize|server\/discover|ping|(tools|prompts|resources|resources\/templates)\/list)$/;

const OUTCOME_UNKNOWN =
  'The Patchbay hub stopped while this request ran: outcome unknown. It was not sent again; check its effect before you retry.';

/**
 * Relays lines between an agent and one hub after another, and keeps account of who owes whom an answer, so that a
 * change of hub leaves nobody waiting, runs nothing twice and hands no answer to the wrong question.
 */
export class Ledger {
  /** The agent's requests that the present hub has. */
  private readonly pending = new Map<Id, Request>();
  /** The hub's requests, by the id that the agent sees. Each hub counts from the start, so its own ids would recur. */
  private readonly asked = new Map<Id, Id>();
  private held: { line: string; message: Message; sends: number }[] = [];
  private nextId = 0;
  private toHub: ((line: string) => void) | undefined;
  private hubIsLeaving = false;

  /** The size of what waits for a hub. */
  heldLength = 0;

  constructor(private readonly toAgent: (line: string) => void) {}

  /** Whether every request that has an end has been answered. */
  get settled(): boolean {
    return this.held.length === 0 && [...this.pending.values()].every(({ method }) => method === LISTEN);
  }

  hubArrived(toHub: (line: string) => void): void {
    this.toHub = toHub;
    this.hubIsLeaving = false;
    for (const { line, message, sends } of this.takeHeld()) this.forward(line, message, sends);
  }

  /** It still finishes what it has, and so still gets answers and cancellations. */
  hubLeaving(): void {
    this.hubIsLeaving = true;
  }

  hubGone(cause = OUTCOME_UNKNOWN): void {
    this.toHub = undefined;
    const later = this.takeHeld();
    for (const [id, { line, method, sends }] of this.pending) {
      // One repeat only, in case it is this request that brings hubs down.
      if (method === LISTEN || (sends === 1 && OPENS_OR_LISTS.test(method))) this.forward(line, { id, method }, sends);
      else this.refuse(id, cause);
    }
    this.pending.clear();
    for (const { line, message, sends } of later) this.forward(line, message, sends);
    for (const requestId of this.asked.keys()) {
      this.say({ method: CANCELLED, params: { requestId, reason: 'The hub that asked has stopped.' } });
    }
    this.asked.clear();
  }

  /** No hub can be had for now. Subscriptions that were open go on waiting unless `forGood`. */
  refuseHeld(cause: string, forGood: boolean): void {
    for (const { line, message, sends } of this.takeHeld()) {
      const waits = message.id === undefined || (message.method === LISTEN && sends > 0);
      if (waits && !forGood) this.forward(line, message, sends);
      else if (message.id !== undefined) this.refuse(message.id, cause);
    }
  }

  refuse(id: Id | null, message: string, code = INTERNAL_ERROR): void {
    this.say({ id, error: { code, message } });
  }

  fromAgent(line: string): void {
    const message = read(line);
    const { id, method } = message;
    if (method === undefined && id !== undefined && ('result' in message || 'error' in message)) {
      const hubsId = this.asked.get(id);
      if (this.asked.delete(id)) this.toHub?.(stringifyRelayed({ ...message, id: hubsId }));
    } else if (method === CANCELLED) {
      this.cancel(line, message.params?.requestId);
    } else {
      this.forward(line, message, 0);
    }
  }

  fromHub(line: string): void {
    const message = read(line);
    const { id, method, params } = message;
    if (id !== undefined && method !== undefined) {
      const alias = `hub-${this.nextId++}`;
      this.asked.set(alias, id);
      return this.say({ ...message, id: alias });
    }
    if (method === CANCELLED) {
      const [alias] = [...this.asked].find(([, hubsId]) => hubsId === params?.requestId) ?? [];
      if (alias !== undefined) {
        this.asked.delete(alias);
        return this.say({ ...message, params: { ...params, requestId: alias } });
      }
    }
    const answered = method === CANCELLED ? params?.requestId : id;
    if (answered !== undefined) {
      // A hub that is leaving ends its subscriptions, which the next one is to carry on.
      if (this.hubIsLeaving && this.pending.get(answered)?.method === LISTEN) return;
      this.pending.delete(answered);
    }
    this.toAgent(line);
  }

  private forward(line: string, message: Message, sends: number): void {
    if (!this.toHub || this.hubIsLeaving) {
      this.held.push({ line, message, sends });
      this.heldLength += line.length;
      return;
    }
    const { id, method } = message;
    if (id !== undefined && method !== undefined) this.pending.set(id, { line, method, sends: sends + 1 });
    this.toHub(line);
  }

  private cancel(line: string, id: Id | undefined): void {
    if (id === undefined) return;
    if (this.pending.delete(id)) return this.toHub?.(line);
    for (const held of this.takeHeld()) if (held.message.id !== id) this.forward(held.line, held.message, held.sends);
  }

  private takeHeld(): Ledger['held'] {
    const { held } = this;
    this.held = [];
    this.heldLength = 0;
    return held;
  }

  private say(message: object): void {
    this.toAgent(stringifyRelayed({ jsonrpc: '2.0', ...message }));
  }
}

function read(line: string): Message {
  try {
    // No schema, as the bridge must start without zod. A field of another type matches nothing above.
    return Object(JSON.parse(markLongIntegers(line))) as Message;
  } catch {
    return {};
  }
}
