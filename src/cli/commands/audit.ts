import { PassThrough } from 'node:stream';
import { Option, type Command } from 'commander';
import { exportAudit, writeAudit, type AuditFormat } from '../../activity/audit-export';
import { matchesFilter } from '../../activity/audit-reader';
import {
  callRecordSchema,
  changeRecordSchema,
  outcomeSchema,
  type AuditRecord,
  type CallRecord,
} from '../../model/activity';
import type { AuditFilter, Statistics } from '../../model/control/activity';
import { given, parseTime, wholeNumber } from '../arguments';
import type { Session } from '../session';
import { dottedName, duration, oneLine, timestamp } from '../terminal/format';
import { dataOutput, print, remark } from '../terminal/output';
import { table, toSpan, type Columns } from '../terminal/table';
import { bad, dim, good, warn, type Line, type Span } from '../terminal/text';

interface FilterOptions extends Omit<AuditFilter, 'success'> {
  service?: string;
  failed?: boolean;
}

interface ListOptions extends FilterOptions {
  limit?: number;
  format?: AuditFormat;
  follow?: boolean;
}

const TABLE_ROWS = 50;
const EVENTS = [...callRecordSchema.shape.event.options, changeRecordSchema.shape.event.value];

const RECORD_COLUMNS: Columns<AuditRecord> = {
  time: ({ time }) => dim(timestamp(time)),
  agent: (record) => (record.event === 'config.change' ? undefined : record.agent),
  what: (record) => (record.event === 'config.change' ? `${record.action} ${record.subject}` : dottedName(record)),
  outcome: (record) => (record.event === 'config.change' ? dim('changed') : outcomeText(record)),
  took: (record) => (record.event === 'config.change' ? undefined : duration(record.durationMs)),
  detail: (record) => oneLine(record.event === 'config.change' ? record.fields?.join(', ') : record.reason),
};

export function addAuditCommands(program: Command, cli: Session): void {
  const audit = program
    .command('audit')
    .description('list, follow and export calls and changes')
    .option('--agent <id>', "only this agent's")
    .option('--service <slug>', "only this service's")
    .addOption(new Option('--server <slug>', "the record's own word for it").hideHelp())
    .option('--tool <name>', 'only calls to TOOL or SERVICE.TOOL')
    .addOption(new Option('--event <name>', 'only this kind of record').choices(EVENTS))
    .addOption(new Option('--outcome <outcome>', 'only calls that ended so').choices(outcomeSchema.options))
    .option('--failed', 'only calls that did not succeed')
    .option('--since <time>', 'a local date or time, or an age such as 15m or 7d', parseTime)
    .option('--until <time>', 'likewise', parseTime)
    .option('-n, --limit <n>', `the newest n (default: ${TABLE_ROWS} in a table, else all)`, wholeNumber(1, 100_000))
    .addOption(new Option('--format <format>', 'export the records').choices(['jsonl', 'csv', 'json']))
    .option('-f, --follow', 'show new records as they come')
    .action((options: ListOptions) => (options.follow ? follow(cli, options) : list(cli, options)));

  audit
    .command('stats')
    .description('show counts, error rates and latency by service and tool; takes the same filters')
    .action(async () => {
      const statistics = await cli.call('audit.statistics', filterFrom(audit.opts<FilterOptions>()));
      cli.report(statistics, statisticsLines(statistics));
    });
}

function filterFrom({
  agent,
  service,
  server = service,
  tool,
  event,
  outcome,
  failed,
  since,
  until,
}: FilterOptions): AuditFilter {
  return given({ agent, server, tool, event, outcome, since, until, success: failed ? false : undefined });
}

async function list(cli: Session, options: ListOptions): Promise<void> {
  const filter = filterFrom(options);
  const { limit, format = cli.json ? 'json' : undefined } = options;
  if (format && limit === undefined) {
    await cli.call('audit.flush', {});
    return exportAudit(cli.home, filter, format, dataOutput(cli.signal));
  }
  const records = await cli.call('audit.query', { ...filter, limit: limit ?? TABLE_ROWS });
  if (format) return writeAudit([records], format, dataOutput(cli.signal));
  print(records.length > 0 ? table(records, RECORD_COLUMNS) : ['The audit log holds no such record.']);
  if (limit === undefined && records.length === TABLE_ROWS) {
    remark([dim(`These are the newest ${TABLE_ROWS}; --limit shows more.`)]);
  }
}

async function follow(cli: Session, options: ListOptions): Promise<void> {
  const filter = filterFrom(options);
  const batches = new PassThrough({ objectMode: true });
  (await cli.connect()).on('audit', (records) =>
    batches.write(records.filter((record) => matchesFilter(record, filter))),
  );
  if (options.limit) batches.write(await cli.call('audit.query', { ...filter, limit: options.limit }));

  const watching = cli.follow(async () => {
    await cli.call('audit.watch', {});
    remark([dim('Waiting for records. Ctrl+C stops.')]);
  });
  const format = options.format ?? (cli.json ? 'jsonl' : undefined);
  await Promise.all([
    watching.finally(() => batches.end()),
    format ? writeAudit(batches, format, dataOutput()) : printBatches(batches),
  ]);
}

async function printBatches(batches: AsyncIterable<AuditRecord[]>): Promise<void> {
  const lineFor = (record: AuditRecord): Line =>
    Object.values(RECORD_COLUMNS)
      .map((cell) => toSpan(cell(record)))
      .filter((span) => span !== '')
      .flatMap((span, index) => (index === 0 ? span : ['  ', span]));
  for await (const records of batches) print(records.map(lineFor));
}

function outcomeText({ outcome }: CallRecord): Span {
  if (outcome === 'ok') return good(outcome);
  return ['denied', 'limited', 'cancelled'].includes(outcome) ? warn(outcome) : bad(outcome);
}

function statisticsLines({ services, tools }: Statistics): Line[] {
  if (services.length === 0) return ['The audit log holds no such call.'];
  const usage: Columns<Statistics['tools'][number]> = {
    calls: ({ calls }) => calls,
    errors: ({ errors, errorRate }) => (errors === 0 ? 0 : warn(`${errors} (${(100 * errorRate).toFixed(1)}%)`)),
    median: ({ p50Ms }) => duration(p50Ms),
    p95: ({ p95Ms }) => duration(p95Ms),
    p99: ({ p99Ms }) => duration(p99Ms),
  };
  return [
    ...table(services, { service: ({ server }) => server || dim('unknown'), ...usage }),
    '',
    ...table(tools, { tool: ({ server, tool = '' }) => dottedName({ server, tool }), ...usage }),
  ];
}
