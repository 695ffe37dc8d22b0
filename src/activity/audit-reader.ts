import { open, type FileHandle } from 'node:fs/promises';
import { setImmediate as letCallsRun } from 'node:timers/promises';
import { auditRecordSchema, type AuditRecord } from '../model/activity';
import type { AuditFilter } from '../model/control/activity';
import { hasErrorCode, HubError, messageOf } from '../model/errors';
import { auditFiles, NEWLINE } from './audit-files';

const CHUNK_BYTES = 128 * 1024;
/** A call takes several turns of the event loop, and waits for this much parsing at each. */
const RECORDS_PER_TURN = 50;
/** Some file systems round modification times down by this much. */
const MODIFIED_SLACK_MS = 2000;

export type Order = 'oldest-first' | 'newest-first';

/** The matching records, in batches, as the files stood when each was reached. Damaged lines are skipped. */
export async function* readAudit(
  home: string,
  filter: AuditFilter,
  order: Order,
  signal?: AbortSignal,
): AsyncGenerator<AuditRecord[]> {
  const needles = needlesOf(filter);
  const mayMatch = (text: string): boolean => needles.every((needle) => text.includes(needle));
  const files = auditFiles(home);
  for (const { path } of order === 'oldest-first' ? files : files.reverse()) {
    for await (const text of readLines(path, order, filter.since)) {
      signal?.throwIfAborted();
      if (!mayMatch(text)) continue;
      const records: AuditRecord[] = [];
      const lines = text.split('\n').filter((line) => line !== '' && mayMatch(line));
      for (const [index, line] of lines.entries()) {
        if (index % RECORDS_PER_TURN === RECORDS_PER_TURN - 1) await letCallsRun();
        const record = parseRecord(line);
        if (record && matchesFilter(record, filter)) records.push(record);
      }
      if (records.length > 0) yield order === 'oldest-first' ? records : records.reverse();
    }
  }
}

/** The newest `limit` matches, oldest first. */
export async function queryAudit(
  home: string,
  filter: AuditFilter,
  limit: number,
  signal?: AbortSignal,
): Promise<AuditRecord[]> {
  const found: AuditRecord[] = [];
  for await (const records of readAudit(home, filter, 'newest-first', signal)) {
    if (found.push(...records) >= limit) break;
  }
  return found.slice(0, limit).reverse();
}

/** `server` is a slug or a service's id. `tool` may also be `service.tool` or `service__tool`. */
export function matchesFilter(record: AuditRecord, filter: AuditFilter): boolean {
  const { event, since, until, agent, server, tool, outcome, success } = filter;
  if (event !== undefined && record.event !== event) return false;
  if (since !== undefined && Date.parse(record.time) < since) return false;
  if (until !== undefined && Date.parse(record.time) > until) return false;
  if (record.event === 'config.change') return (agent ?? server ?? tool ?? outcome ?? success) === undefined;
  return (
    (agent === undefined || agent === record.agent) &&
    (server === undefined || server === record.server || server === record.serviceId) &&
    (outcome === undefined || outcome === record.outcome) &&
    (success === undefined || success === record.success) &&
    (tool === undefined ||
      tool === record.tool ||
      tool === `${record.server}.${record.tool}` ||
      tool === `${record.server}__${record.tool}`)
  );
}

/** Text that the line of every match contains, which spares most other lines from being parsed. */
function needlesOf({ event, agent, server, tool, outcome, success }: AuditFilter): string[] {
  const values = [tool?.split(/[._]/).at(-1), agent, server, outcome, event].filter((value) => value !== undefined);
  return [...values.map((value) => JSON.stringify(value).slice(1)), ...(success === false ? ['false'] : [])];
}

function parseRecord(line: string): AuditRecord | undefined {
  try {
    return auditRecordSchema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

/** Yields runs of whole lines. A file last written before `since` has none to offer. */
async function* readLines(path: string, order: Order, since: number = -Infinity): AsyncGenerator<string> {
  let file: FileHandle | undefined;
  try {
    file = await open(path);
    const { size, mtimeMs } = await file.stat();
    if (mtimeMs + MODIFIED_SLACK_MS >= since) yield* (order === 'oldest-first' ? forward : backward)(file, size);
  } catch (error) {
    // Rotation may remove a file between listing and opening it.
    if (hasErrorCode(error, 'ENOENT')) return;
    throw new HubError('storage', `Cannot read ${path}: ${messageOf(error)}. Check its permissions.`, { cause: error });
  } finally {
    await file?.close();
  }
}

async function* forward(file: FileHandle, size: number): AsyncGenerator<string> {
  let buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let start = 0; start < size;) {
    const length = Math.min(buffer.length, size - start);
    const { bytesRead } = await file.read(buffer, 0, length, start);
    if (bytesRead < length) return;
    const end = start + length === size ? length : buffer.lastIndexOf(NEWLINE) + 1;
    if (end === 0) buffer = Buffer.allocUnsafe(buffer.length * 2);
    else yield buffer.toString('utf8', 0, end);
    start += end;
  }
}

async function* backward(file: FileHandle, size: number): AsyncGenerator<string> {
  let buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  for (let end = size; end > 0;) {
    const length = Math.min(buffer.length, end);
    const { bytesRead } = await file.read(buffer, 0, length, end - length);
    if (bytesRead < length) return;
    const start = length === end ? 0 : buffer.indexOf(NEWLINE);
    if (start === -1) {
      buffer = Buffer.allocUnsafe(buffer.length * 2);
    } else {
      yield buffer.toString('utf8', start, length);
      end -= length - start;
    }
  }
}
