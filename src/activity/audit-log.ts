import type { AuditRecord, CallRecord } from '../model/activity';
import { messageOf, type Problem } from '../model/errors';
import { Emitter } from '../platform/emitter';
import { longIntegersAsText } from '../platform/long-integers';
import { parseRelayedJson } from '../platform/relayed-json';
import { AuditWriter } from './audit-files';
import { jsonHead } from './json-head';
import type { Redactor } from './redactor';
import { scrubHead, shorten } from './shorten';

export const AUDIT_LIMITS = {
  /** How long records gather after a write. It is the most that a crash can lose, and only under load. */
  batchMs: 50,
  batchRecords: 500,
  payloadLength: 64 * 1024,
  /** What waits in memory while the disk refuses writes. */
  backlogLength: 8 * 1024 * 1024,
  retryMs: 1000,
} as const;

/** Keeps a record with both payloads well within a small cap. */
const PAYLOADS_PER_CAP = 32;

export interface AuditLogOptions {
  home: string;
  redactor: Redactor;
  maxBytes: () => number;
}

/** Takes a record from every call and writes them in batches. It never throws: what goes wrong becomes `problem`. */
export class AuditLog {
  readonly problemChanged = new Emitter();
  problem: Problem | undefined;

  private readonly recorded = new Emitter<AuditRecord[]>();
  private readonly writer: AuditWriter;
  private batch: AuditRecord[] = [];
  /** Scrubbed lines that are not on disk yet. */
  private backlog: string[] = [];
  private lost = 0;
  /** What to report while writing works. */
  private pastProblem: Problem | undefined;
  private batching: NodeJS.Timeout | undefined;
  private retrying: NodeJS.Timeout | undefined;

  constructor(private readonly options: AuditLogOptions) {
    this.writer = new AuditWriter(options.home);
    this.problem = this.pastProblem = this.writer.inspect();
  }

  /** The record must not change afterwards, though its payloads may. */
  record(record: AuditRecord): void {
    this.batch.push(record.event === 'config.change' ? record : this.bounded(record));
    if (this.batch.length >= AUDIT_LIMITS.batchRecords) this.endBatch();
    // After a pause the record is written as soon as its call has been answered.
    else this.batching ??= setTimeout(() => this.endBatch());
  }

  /** Reports every record, scrubbed, in batches. */
  watch(listener: (records: AuditRecord[]) => void): () => void {
    return this.recorded.on(listener);
  }

  /** Writes all that waits, without regard for a pending retry. */
  flush(): void {
    clearTimeout(this.retrying);
    this.retrying = undefined;
    this.endBatch();
  }

  close(): void {
    this.flush();
    clearTimeout(this.retrying);
    clearTimeout(this.batching);
    this.batching = undefined;
  }

  private endBatch(): void {
    clearTimeout(this.batching);
    this.batching = this.batch.length > 0 ? setTimeout(() => this.endBatch(), AUDIT_LIMITS.batchMs) : undefined;
    const records = this.scrubbed(this.batch);
    this.batch = [];
    for (const record of records) this.backlog.push(JSON.stringify(record));
    if (this.backlog.length > 0 && !this.retrying) this.write();
    this.trimBacklog();
    if (records.length > 0) this.recorded.emit(records);
  }

  private write(): void {
    try {
      this.writer.write(this.backlog, this.options.maxBytes());
      this.report(this.pastProblem);
    } catch (error) {
      const advice = 'Calls go on, and their records wait in memory. Free some space, or fix the permissions.';
      this.report({ file: this.writer.folder, message: `Cannot write the audit log: ${messageOf(error)}. ${advice}` });
      this.retrying = setTimeout(() => this.flush(), AUDIT_LIMITS.retryMs).unref();
    }
  }

  private trimBacklog(): void {
    let length = 0;
    const excess = this.backlog.findLastIndex((line) => (length += line.length) > AUDIT_LIMITS.backlogLength) + 1;
    if (excess === 0) return;
    this.backlog.splice(0, excess);
    this.lost += excess;
    const message = `The audit log lacks ${this.lost} records from a time when it could not be written.`;
    this.pastProblem = { file: this.writer.folder, message };
  }

  private report(problem: Problem | undefined): void {
    if (problem?.message === this.problem?.message) return;
    this.problem = problem;
    this.problemChanged.emit();
  }

  private bounded(record: CallRecord): CallRecord {
    const bounded = mapLabels(record, (label) => shorten(label, this.options.redactor));
    if (record.arguments !== undefined) bounded.arguments = this.payload(record.arguments);
    if (record.result !== undefined) bounded.result = this.payload(record.result);
    return bounded;
  }

  private payload(value: unknown): unknown {
    const { redactor, maxBytes } = this.options;
    const limit = Math.min(AUDIT_LIMITS.payloadLength, Math.floor(maxBytes() / PAYLOADS_PER_CAP));
    const { text, size } = jsonHead(value, limit);
    if (size <= limit) return redactor.payload(longIntegersAsText(parseRelayedJson(text)));
    return { truncated: true, size, head: scrubHead(text, redactor) };
  }

  /** Label by label, so that a secret which looks like a time or an outcome cannot make a record unreadable. */
  private scrubbed(records: AuditRecord[]): AuditRecord[] {
    const { redactor } = this.options;
    // Labels repeat and rarely hold a secret, so one look at them all usually settles the batch.
    const labels = [...new Set(records.flatMap(labelsOf))].join('\n');
    if (redactor.text(labels) === labels) return records;
    return records.map((record) =>
      record.event === 'config.change'
        ? { ...record, subject: redactor.text(record.subject) }
        : mapLabels(record, (label) => redactor.text(label)),
    );
  }
}

function labelsOf(record: AuditRecord): (string | undefined)[] {
  if (record.event === 'config.change') return [record.subject];
  return [record.server, record.tool, record.callId, record.root, record.reason];
}

/** Copies a record, rewriting the fields whose text an agent or a service chooses. */
function mapLabels(record: CallRecord, map: (label: string) => string): CallRecord {
  const mapped = { ...record, server: map(record.server), tool: map(record.tool), callId: map(record.callId) };
  if (record.root !== undefined) mapped.root = map(record.root);
  if (record.reason !== undefined) mapped.reason = map(record.reason);
  return mapped;
}
