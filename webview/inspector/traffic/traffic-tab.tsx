import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import { z } from 'zod';
import { onMessage } from '../../shell/channel';
import { useFeed } from '../../shell/surroundings';
import { useSaved } from '../../shell/use-saved';
import { CallRow, useCallRowHeight } from '../../ui/call-row';
import { matcherFor } from '../../ui/filter';
import { formatCount, plural } from '../../ui/format';
import { List } from '../../ui/list';
import { Empty } from '../../ui/notice';
import { type Options, Select } from '../../ui/select';
import { Button, TextField } from '../../ui/toolkit';
import type { CallRequest } from '../call/entries';
import { ExchangeDetail } from './exchange-detail';
import { stateOf, summarize } from './summary';
import { type Exchange, TrafficLog } from './traffic-log';

const reachSchema = z.enum(['here', 'everywhere']);
const REACHES: Options<z.infer<typeof reachSchema>> = [
  ['here', 'This workspace'],
  ['everywhere', 'All workspaces'],
];

const viewSchema = z.enum(['agent', 'service', 'all', 'problems']);
type View = z.infer<typeof viewSchema>;
const VIEWS: Options<View> = [
  ['agent', 'Agent side'],
  ['service', 'Service side'],
  ['all', 'Both sides'],
  ['problems', 'Problems only'],
];

export function TrafficTab({ active, onCall }: { active: boolean; onCall: (request?: CallRequest) => void }): VNode {
  const [log] = useState(() => new TrafficLog());
  const [live, setLive] = useState<readonly Exchange[]>([]);
  const [frozen, setFrozen] = useState<readonly Exchange[]>();
  const [selected, setSelected] = useState<Exchange>();
  const [filter, setFilter] = useState('');
  const [reach, setReach] = useSaved('traffic.reach', reachSchema, 'here');
  const [view, setView] = useSaved('traffic.view', viewSchema, 'agent');
  const rowHeight = useCallRowHeight();

  useFeed('traffic', active);
  useEffect(
    () =>
      onMessage('traffic', ({ entries }) => {
        log.add(entries);
        setLive(log.exchanges.toReversed());
      }),
    [log],
  );

  const exchanges = frozen ?? live;
  const matching = useMemo(() => narrow(exchanges, view, filter), [exchanges, view, filter]);
  const shown = useMemo(
    () => (reach === 'here' ? matching.filter(({ opening }) => !opening.elsewhere) : matching),
    [matching, reach],
  );
  const clear = (): void => {
    log.clear();
    setLive([]);
    setFrozen(frozen && []);
    setSelected(undefined);
  };
  const waiting = frozen ? live.filter(({ id }) => id > (frozen[0]?.id ?? 0)).length : 0;

  const empty =
    matching.length > 0 ? (
      <Empty action={<Button label="Show All Workspaces" onClick={() => setReach('everywhere')} />}>
        Nothing from this workspace, and {plural(matching.length, 'message')} from others.
      </Empty>
    ) : exchanges.length > 0 ? (
      <Empty>No message matches.</Empty>
    ) : (
      <Empty action={<Button look="primary" label="Call a Tool" onClick={() => onCall()} />}>
        Calls appear here as agents make them.
      </Empty>
    );

  return (
    <>
      <div class="toolbar">
        <div class="toolbar-main">
          <TextField
            label="Filter traffic"
            placeholder="Filter (text, -exclude)"
            icon="filter"
            value={filter}
            onInput={setFilter}
          />
          <Button
            look="icon"
            icon={frozen ? 'debug-continue' : 'debug-pause'}
            label={frozen ? 'Resume' : 'Pause'}
            onClick={() => setFrozen(frozen ? undefined : live)}
          />
          <Button look="icon" icon="clear-all" label="Clear" onClick={clear} />
        </div>
        <Select label="Workspaces" value={reach} options={REACHES} onChange={setReach} />
        <Select label="Messages" value={view} options={VIEWS} onChange={setView} />
      </div>
      {frozen && <p class="footnote">Paused. {formatCount(waiting)} new since.</p>}
      <div class="split">
        {shown.length === 0 ? (
          empty
        ) : (
          <List
            label="Traffic"
            items={shown}
            rowHeight={rowHeight}
            keyOf={({ id }) => id}
            isSelected={(exchange) => exchange === selected}
            picking="follow"
            onPick={setSelected}
          >
            {(exchange) => <CallRow {...summarize(exchange)} />}
          </List>
        )}
        {selected && <ExchangeDetail exchange={selected} onReplay={onCall} onClose={() => setSelected(undefined)} />}
      </div>
      {log.missed > 0 && (
        <p class="footnote">{plural(log.missed, 'message')} passed unseen. Activity has every call.</p>
      )}
    </>
  );
}

function narrow(exchanges: readonly Exchange[], view: View, filter: string): Exchange[] {
  const matches = matcherFor(filter);
  return exchanges.filter((exchange) => {
    const { opening, reply } = exchange;
    const state = stateOf(exchange);
    const inView =
      view === 'problems' ? state === 'blocked' || state === 'failed' : view === 'all' || view === opening.side;
    const { method, target, agent, service, text } = opening;
    return inView && matches(state, method, target, agent, service, text, reply?.blockedBy, reply?.text);
  });
}
