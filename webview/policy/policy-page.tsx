import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { AgentInfo } from '../../src/model/control/agents';
import { type ToolRule, toolRuleSchema } from '../../src/model/service';
import type { DestinationOf } from '../../src/model/webview';
import { call } from '../shell/channel';
import { useSurroundings } from '../shell/surroundings';
import { useQuery } from '../shell/use-query';
import { useTask } from '../shell/use-task';
import { matcherFor } from '../ui/filter';
import { FolderSelect, THIS_WORKSPACE, viewpointAt } from '../ui/folder-select';
import { plural } from '../ui/format';
import { Icon } from '../ui/icon';
import { Empty, ErrorNotice, Notice } from '../ui/notice';
import { type Options, Select } from '../ui/select';
import { Button, Checkbox, TextField } from '../ui/toolkit';
import { applyRule } from './apply-rule';
import { Grid } from './grid';
import './policy.css';
import { RULES } from './rules';
import {
  cellAt,
  columnsOf,
  editsFor,
  locate,
  mark,
  type MarkedSelection,
  rowsOf,
  type Selection,
  type SheetColumn,
} from './sheet';

type Kind = 'any' | 'reads' | 'writes';
const KINDS: Options<Kind> = [
  ['any', 'All tools'],
  ['reads', 'Read-only tools'],
  ['writes', 'Tools that may write'],
];

const FIRST_TOOL: Selection = { anchor: { row: 1, column: 0 }, focus: { row: 1, column: 0 } };

export function PolicyPage({ destination }: { destination: DestinationOf<'policy'> }): VNode {
  const { workspace } = useSurroundings();
  const [place, setPlace] = useState(THIS_WORKSPACE);
  const [serviceId, setServiceId] = useState(destination.service ?? '');
  const [kind, setKind] = useState<Kind>('any');
  const [filter, setFilter] = useState('');
  const [progress, setProgress] = useState('');
  const task = useTask<string | undefined>();
  const preset = useTask<AgentInfo>();
  // A further edit would cancel a bulk edit halfway.
  const applyingMany = task.running && progress !== '';

  const viewpoint = viewpointAt(place, workspace);
  const { data: grid, error, loading } = useQuery('tool.grid', viewpoint, { topics: ['tools', 'agents'] });
  const agents = useQuery('agent.list', {}, { topics: ['agents'] }).data ?? [];
  const services = useQuery('service.list', viewpoint, { topics: ['services'] }).data ?? [];
  const service = services.find(({ id }) => id === serviceId);

  useEffect(() => setServiceId(destination.service ?? ''), [destination]);
  // Another project's service can be seen only from that project.
  useEffect(() => {
    if (service && !service.inScope && service.scopes[0]) setPlace(service.scopes[0]);
  }, [service?.id]);

  const columns = useMemo(() => (grid ? columnsOf(grid) : []), [grid]);
  const rows = useMemo(() => {
    const matches = matcherFor(filter);
    if (!grid) return [];
    return rowsOf(
      grid,
      (tool) =>
        (serviceId === '' || tool.serviceId === serviceId) &&
        (kind === 'any' || tool.readOnly === (kind === 'reads')) &&
        matches(`${tool.server}.${tool.tool}`),
    );
  }, [grid, serviceId, kind, filter]);

  const [marked, setMarked] = useState<MarkedSelection>();
  const selection = useMemo(() => (marked && locate(rows, columns, marked)) ?? FIRST_TOOL, [rows, columns, marked]);
  const edits = useMemo(() => editsFor(rows, columns, selection), [rows, columns, selection]);
  const cells = edits.reduce((sum, { tools }) => sum + tools.length, 0);

  const setRule = (rule: ToolRule): void =>
    task.start((signal) =>
      applyRule(edits, rule, viewpoint, signal, (done) =>
        setProgress(edits.length > 1 ? `${done} of ${edits.length}` : ''),
      ),
    );
  const setReadOnly = ({ id }: AgentInfo, readOnly: boolean): void =>
    preset.start(() => call('agent.update', { agent: id, changes: { readOnly } }));
  const agentOf = (column: SheetColumn): AgentInfo | undefined => agents.find(({ id }) => id === column.agent?.id);
  const titleOf = (column: SheetColumn): string => agentOf(column)?.name ?? column.agent?.id ?? 'Every agent';
  const presetOf = (column: SheetColumn): VNode => {
    const agent = agentOf(column);
    if (!agent) return <span class="grid-note">{!column.agent && "The service's rule"}</span>;
    return <Checkbox label="Read-only" checked={agent.readOnly} onChange={(on) => setReadOnly(agent, on)} />;
  };

  const [row, column] = [rows[selection.focus.row], columns[selection.focus.column]];
  const cell = grid && row && column && cellAt(grid, row, column);
  const listed = services.filter(({ id, inScope }) => inScope || id === serviceId);
  const unseen = services.filter(({ enabled, inScope, toolCount }) => enabled && inScope && toolCount === undefined);
  return (
    <>
      <h1 class="spoken">Patchbay Policy</h1>
      <div class="toolbar">
        <div class="toolbar-main">
          <TextField
            label="Filter tools"
            placeholder="Filter (text, -exclude)"
            icon="filter"
            value={filter}
            onInput={setFilter}
          />
        </div>
        <Select
          label="Service"
          value={serviceId}
          options={[['', 'All services'], ...listed.map(({ id, slug }) => [id, slug] as const)]}
          onChange={setServiceId}
        />
        <Select label="Kind of tool" value={kind} options={KINDS} onChange={setKind} />
        <div class="sentence">
          in <FolderSelect place={place} onChange={setPlace} />
        </div>
      </div>
      <div class="toolbar" role="group" aria-label="Set the selected cells">
        {toolRuleSchema.options.map((rule) => (
          <Button
            label={RULES[rule].label}
            icon={RULES[rule].icon}
            hint={`${RULES[rule].label} (${RULES[rule].key.toUpperCase()})`}
            disabled={cells === 0 || applyingMany}
            onClick={() => setRule(rule)}
          />
        ))}
        <span class="muted">{plural(cells, 'cell')} selected. Drag or hold Shift for more.</span>
      </div>
      <ErrorNotice error={error} />
      {!grid && !error && <Notice kind="busy">Asking services for their tools…</Notice>}
      {grid && !loading && unseen.length > 0 && (
        <Notice kind="warning">
          No tools are known yet for {unseen.map(({ slug }) => slug).join(', ')}. The Services view says why.
        </Notice>
      )}
      {grid && rows.length === 0 && <NoTools anyKnown={grid.tools.length > 0} />}
      {grid && rows.length > 0 && (
        <Grid
          {...{ grid, loading, rows, columns, selection, titleOf, presetOf }}
          onSelect={(next) => setMarked(mark(rows, columns, next))}
          onRule={(rule) => applyingMany || setRule(rule)}
        />
      )}
      {applyingMany && (
        <Notice kind="busy" actions={<Button label="Cancel" onClick={() => task.cancel()} />}>
          Applying {progress}…
        </Notice>
      )}
      {task.result && <Notice kind="warning">{task.result}</Notice>}
      <ErrorNotice error={task.error ?? preset.error} />
      {row && column && cell && (
        <p class="verdict" role="status" aria-label="Reason">
          <Icon name={RULES[cell.rule].icon} tone={RULES[cell.rule].tone} />
          <span>
            <strong>{row.heading ? row.server : `${row.server}.${row.tools[0]?.tool}`}</strong> for{' '}
            <strong>{column.agent ? titleOf(column) : 'every agent'}</strong>: {cell.reason}
          </span>
        </p>
      )}
    </>
  );
}

function NoTools({ anyKnown }: { anyKnown: boolean }): VNode {
  if (anyKnown) return <Empty>No tool matches.</Empty>;
  const add = (): void => void call('editor.openPage', { page: 'service' });
  return (
    <Empty action={<Button look="primary" label="Add a Service" onClick={add} />}>No service offers a tool here.</Empty>
  );
}
