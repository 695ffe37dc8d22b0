import { setImmediate as letCallsRun } from 'node:timers/promises';
import type { CallRecord } from '../model/activity';
import type { AuditFilter, Statistics } from '../model/control/activity';
import { getOrCreate } from '../platform/memo';
import { readAudit } from './audit-reader';

type Usage = Statistics['tools'][number];

/** Counts calls, refused ones too, by service, by tool and over time. Memory does not grow with their number. */
export async function auditStatistics(
  home: string,
  filter: AuditFilter,
  buckets: number,
  signal?: AbortSignal,
): Promise<Statistics> {
  const services = new Map<string, { total: Tally; tools: Map<string, Tally> }>();
  const end = filter.until ?? Date.now();
  let timeline = filter.since === undefined ? undefined : new Timeline(filter.since, end, buckets);

  for await (const records of readAudit(home, filter, 'oldest-first', signal)) {
    for (const record of records) {
      if (record.event === 'config.change') continue;
      const time = Date.parse(record.time);
      timeline ??= new Timeline(time, end, buckets);
      timeline.add(time, record.success);
      const { total, tools } = getOrCreate(services, record.server, () => ({
        total: new Tally(),
        tools: new Map<string, Tally>(),
      }));
      total.add(record);
      if (record.event === 'mcp.tool.invoke') getOrCreate(tools, record.tool, () => new Tally()).add(record);
    }
  }

  const statistics: Statistics = { services: [], tools: [], timeline: timeline?.buckets ?? [] };
  for (const [server, { total, tools }] of services) {
    statistics.services.push({ server, ...total.summary() });
    for (const [tool, tally] of tools) statistics.tools.push({ server, tool, ...tally.summary() });
    await letCallsRun();
  }
  for (const usages of [statistics.services, statistics.tools]) usages.sort((a, b) => b.calls - a.calls);
  return statistics;
}

class Tally {
  private calls = 0;
  private errors = 0;
  private timed = 0;
  /** How many calls took each number of microseconds, to three significant digits. */
  private readonly durations = new Map<number, number>();

  add({ success, outcome, durationMs }: CallRecord): void {
    this.calls++;
    if (!success) this.errors++;
    // A refusal says nothing of how fast the service is.
    if (outcome === 'denied' || outcome === 'limited') return;
    let step = 1;
    while (durationMs >= step) step *= 10;
    const duration = Math.round((durationMs * 1000) / step) * step;
    this.durations.set(duration, (this.durations.get(duration) ?? 0) + 1);
    this.timed++;
  }

  summary(): Omit<Usage, 'server' | 'tool'> {
    const { calls, errors } = this;
    const ascending = Float64Array.from(this.durations.keys()).sort();
    const percentile = (percent: number): number => {
      let rank = Math.ceil((percent * this.timed) / 100);
      return (ascending.find((duration) => (rank -= this.durations.get(duration) ?? 0) <= 0) ?? 0) / 1000;
    };
    const errorRate = errors / calls;
    return { calls, errors, errorRate, p50Ms: percentile(50), p95Ms: percentile(95), p99Ms: percentile(99) };
  }
}

class Timeline {
  readonly buckets: Statistics['timeline'];
  private readonly width: number;

  constructor(
    private readonly start: number,
    end: number,
    count: number,
  ) {
    this.width = Math.max(1, Math.ceil((end - start) / count));
    this.buckets = Array.from({ length: count }, (_, index) => ({
      start: start + index * this.width,
      calls: 0,
      errors: 0,
    }));
  }

  /** After the clock was changed, a time may lie outside the range. It counts at the edge. */
  add(time: number, success: boolean): void {
    const index = Math.floor((time - this.start) / this.width);
    const bucket = this.buckets[Math.min(Math.max(index, 0), this.buckets.length - 1)];
    if (!bucket) return;
    bucket.calls++;
    if (!success) bucket.errors++;
  }
}
