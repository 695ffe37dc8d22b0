import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { z } from 'zod';
import { type AuditRecord, type Outcome, outcomeSchema } from '../../../src/model/activity';
import { OWNER_AGENT_ID } from '../../../src/model/agent';
import type { AuditFilter, Statistics } from '../../../src/model/control/activity';
import { call } from '../../shell/channel';
import { useFeed } from '../../shell/surroundings';
import { useLive, useQuery } from '../../shell/use-query';
import { useSaved } from '../../shell/use-saved';
import { CallRow, useCallRowHeight } from '../../ui/call-row';
import { formatCount } from '../../ui/format';
import { List } from '../../ui/list';
import { Empty, ErrorNotice, Notice } from '../../ui/notice';
import { type Options, Select } from '../../ui/select';
import './activity.css';
import { Latency, Timeline } from './charts';
import { OUTCOMES, RecordDetail, summarizeRecord } from './record';

const MOST_RECORDS = 1000;
const HOUR_MS = 3_600_000;

const hoursSchema = z.enum(['1', '24', '168', '720']);
const PERIODS: Options<z.infer<typeof hoursSchema>> = [
  ['1', 'Last hour'],
  ['24', 'Last 24 hours'],
  ['168', 'Last 7 days'],
  ['720', 'Last 30 days'],
];

interface Row {
  key: string;
  record: AuditRecord;
}

export function ActivityTab({ active }: { active: boolean }): VNode {
  const [hours, setHours] = useSaved('activity.hours', hoursSchema, '24');
  const [agent, setAgent] = useState('');
  const [server, setServer] = useState('');
  const [outcome, setOutcome] = useState<Outcome | ''>('');
  const [selected, setSelected] = useState<Row>();
  const rowHeight = useCallRowHeight();

  const agents = useQuery('agent.list', {}, { topics: ['agents'], enabled: active }).data ?? [];
  const services = useQuery('service.list', {}, { topics: ['services'], enabled: active }).data ?? [];
  const filter = { agent: agent || undefined, server: server || undefined, outcome: outcome || undefined };
  useFeed('audit', active);
  const { data, error, loading } = useLive(
    JSON.stringify([hours, filter]),
    (signal) => load(filter, Number(hours), signal),
    {
      topics: ['audit'],
      enabled: active,
      restMs: 1000,
    },
  );

  return (
    <>
      <div class="toolbar">
        <Select label="Period" value={hours} options={PERIODS} onChange={setHours} />
        <Select
          label="Outcome"
          value={outcome}
          options={[['', 'Any outcome'], ...outcomeSchema.options.map((name) => [name, OUTCOMES[name].label] as const)]}
          onChange={setOutcome}
        />
        <Select
          label="Agent"
          value={agent}
          options={[['', 'All agents'], [OWNER_AGENT_ID, 'You'], ...agents.map(({ id, name }) => [id, name] as const)]}
          onChange={setAgent}
        />
        <Select
          label="Service"
          value={server}
          options={[['', 'All services'], ...new Map(services.map(({ slug }) => [slug, slug]))]}
          onChange={setServer}
        />
      </div>
      <ErrorNotice error={error} />
      {!data && !error && <Notice kind="busy">Reading the audit log…</Notice>}
      {data?.rows.length === 0 && <Empty>The audit log holds nothing for this choice.</Empty>}
      {data && data.rows.length > 0 && (
        <div class="activity" aria-busy={loading}>
          {data.statistics.tools.length > 0 && (
            <div class="charts">
              <Timeline timeline={data.statistics.timeline} />
              <Latency tools={data.statistics.tools} />
            </div>
          )}
          <h2>
            Audit log
            {data.rows.length === MOST_RECORDS && <span class="muted"> newest {formatCount(MOST_RECORDS)}</span>}
          </h2>
          <div class="split">
            <List
              label="Audit log"
              items={data.rows}
              rowHeight={rowHeight}
              keyOf={({ key }) => key}
              isSelected={({ key }) => key === selected?.key}
              picking="follow"
              onPick={setSelected}
            >
              {({ record }) => <CallRow {...summarizeRecord(record)} />}
            </List>
            {selected && <RecordDetail record={selected.record} onClose={() => setSelected(undefined)} />}
          </div>
        </div>
      )}
    </>
  );
}

async function load(
  filter: AuditFilter,
  hours: number,
  signal: AbortSignal,
): Promise<{ statistics: Statistics; rows: Row[] }> {
  const since = Date.now() - hours * HOUR_MS;
  const [statistics, records] = await Promise.all([
    call('audit.statistics', { ...filter, since }, signal),
    call('audit.query', { ...filter, since, limit: MOST_RECORDS }, signal),
  ]);
  // Records have no ids. Their time, with a count for those that share one, stays the same between readings.
  const seen = new Map<string, number>();
  const rows = records.map((record) => {
    const count = seen.get(record.time) ?? 0;
    seen.set(record.time, count + 1);
    return { key: `${record.time}/${count}`, record };
  });
  return { statistics, rows: rows.reverse() };
}
