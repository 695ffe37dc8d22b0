import { join } from 'node:path';
import { z } from 'zod';
import type { Agent } from '../model/agent';
import { HubError } from '../model/errors';
import { getOrCreate } from '../platform/memo';
import { readStateFile, writeStateFile } from '../platform/state-file';
import type { FileProblems } from './file-problems';

const windowSchema = z.object({ calls: z.number(), endsAt: z.number() });
type CountingWindow = z.infer<typeof windowSchema>;

const usageSchema = z.object({ minute: windowSchema, day: windowSchema });
type Usage = z.infer<typeof usageSchema>;

const fileSchema = z.object({ version: z.literal(1), agents: z.record(z.string(), usageSchema) });

const MINUTE_MS = 60_000;
const SAVE_DELAY_MS = 500;

/** Counts each agent's calls against its rate limit and daily budget. A day ends at local midnight. */
export class Quotas {
  private readonly file: string;
  private usage = new Map<string, Usage>();
  private loaded = false;
  private saving: NodeJS.Timeout | undefined;

  constructor(
    home: string,
    private readonly problems: FileProblems,
  ) {
    this.file = join(home, 'usage.json');
    problems.attempt(this.file, () => this.load());
  }

  /** Counts one call, or refuses it uncounted. Returns the function that takes the count back. */
  spend(agent: Agent, now: number = Date.now()): () => void {
    const { minute, day } = this.assertRoom(agent, now);
    const count = (calls: number): void => {
      minute.calls += calls;
      day.calls += calls;
      this.saving ??= setTimeout(() => this.flush(), SAVE_DELAY_MS).unref();
    };
    count(1);
    return () => count(-1);
  }

  /** Refuses a call that a limit leaves no room for, and counts nothing. */
  assertRoom({ id, callsPerMinute, callsPerDay }: Agent, now: number = Date.now()): Usage {
    const usage = getOrCreate(this.usage, id, () => ({
      minute: { calls: 0, endsAt: 0 },
      day: { calls: 0, endsAt: 0 },
    }));
    if (now >= usage.minute.endsAt) usage.minute = { calls: 0, endsAt: now + MINUTE_MS };
    if (now >= usage.day.endsAt) usage.day = { calls: 0, endsAt: new Date(now).setHours(24, 0, 0, 0) };

    if (isSpent(usage.day, callsPerDay)) {
      throw new HubError('limited', `The agent "${id}" has used its ${callsPerDay} calls for today. More at midnight.`);
    }
    if (isSpent(usage.minute, callsPerMinute)) {
      const wait = Math.ceil((usage.minute.endsAt - now) / 1000);
      throw new HubError('limited', `The agent "${id}" may make ${callsPerMinute} calls a minute. Retry in ${wait} s.`);
    }
    return usage;
  }

  callsToday(agentId: string): number {
    const day = this.usage.get(agentId)?.day;
    return day && day.endsAt > Date.now() ? day.calls : 0;
  }

  flush(): void {
    if (!this.saving) return;
    clearTimeout(this.saving);
    this.saving = undefined;
    this.problems.attempt(this.file, () => this.save());
  }

  private load(): void {
    const stored = Object.entries(readStateFile(this.file, fileSchema)?.agents ?? {});
    this.usage = new Map([...stored, ...this.usage]);
    this.loaded = true;
  }

  private save(): void {
    // A file that could not be read is never overwritten.
    if (!this.loaded) this.load();
    const now = Date.now();
    const current = [...this.usage].filter(([, { minute, day }]) => Math.max(minute.endsAt, day.endsAt) >= now);
    const state = { version: 1, agents: Object.fromEntries(current) };
    writeStateFile(this.file, state);
  }
}

function isSpent({ calls }: CountingWindow, limit: number | undefined): boolean {
  return limit !== undefined && calls >= limit;
}
