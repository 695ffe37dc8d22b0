import { OWNER_AGENT_ID } from '../../src/model/agent';
import type { PolicyGrid } from '../../src/model/control/tools';
import type { ToolRule } from '../../src/model/service';

export interface SheetTool {
  /** Its row in the hub's grid. */
  index: number;
  tool: string;
  readOnly: boolean;
}

/** A tool's row, or a service's heading, which stands for all the tools shown beneath it. */
export interface SheetRow {
  heading: boolean;
  serviceId: string;
  server: string;
  tools: SheetTool[];
}

/** The first column holds the service's own rule, which binds every agent. The others hold one agent each. */
export interface SheetColumn {
  agent?: { id: string; index: number };
}

export interface Position {
  row: number;
  column: number;
}

/** The cells between two corners. `focus` is the one that the keyboard is on. */
export interface Selection {
  anchor: Position;
  focus: Position;
}

/** A selection by the names of its rows and columns, which stay true when tools and agents come and go. */
export type MarkedSelection = Record<keyof Selection, { row: string | undefined; agent: string | undefined }>;

export interface Cell {
  rule: ToolRule | 'mixed';
  reason: string;
}

export interface RuleEdit {
  serviceId: string;
  column: SheetColumn;
  tools: SheetTool[];
}

const SERVICE_REASONS: Record<ToolRule, string> = {
  allow: "The service exposes it. Each agent's own list decides.",
  ask: 'The service asks before every call, whichever agent makes it.',
  block: 'The service hides it from every agent.',
};

export function columnsOf(grid: PolicyGrid): SheetColumn[] {
  const agents = grid.agents.map((id, index) => ({ agent: { id, index } }));
  return [{}, ...agents.filter(({ agent }) => agent.id !== OWNER_AGENT_ID)];
}

export function rowsOf(grid: PolicyGrid, wanted: (tool: PolicyGrid['tools'][number]) => boolean): SheetRow[] {
  const headings = new Map<string, SheetRow>();
  for (const [index, entry] of grid.tools.entries()) {
    if (!wanted(entry)) continue;
    const { serviceId, server, tool, readOnly } = entry;
    const heading = headings.get(serviceId) ?? { heading: true, serviceId, server, tools: [] };
    heading.tools.push({ index, tool, readOnly });
    headings.set(serviceId, heading);
  }
  return [...headings.values()].flatMap((heading) => [
    heading,
    ...heading.tools.map((tool) => ({ ...heading, heading: false, tools: [tool] })),
  ]);
}

export function toolCell(grid: PolicyGrid, { index }: SheetTool, { agent }: SheetColumn): Cell & { rule: ToolRule } {
  const verdict = agent && grid.reasons[grid.verdicts[index]?.[agent.index] ?? -1];
  if (verdict) return { rule: verdict.action === 'deny' ? 'block' : verdict.action, reason: verdict.reason };
  const rule = grid.tools[index]?.rule ?? 'block';
  return { rule, reason: SERVICE_REASONS[rule] };
}

export function cellAt(grid: PolicyGrid, row: SheetRow, column: SheetColumn): Cell {
  const [first] = row.tools;
  if (first && !row.heading) return toolCell(grid, first, column);
  const counts = { allow: 0, ask: 0, block: 0 };
  for (const tool of row.tools) counts[toolCell(grid, tool, column).rule]++;
  const rule = (['allow', 'ask', 'block'] as const).find((name) => counts[name] === row.tools.length) ?? 'mixed';
  return { rule, reason: `${counts.allow} allowed, ${counts.ask} asking first, ${counts.block} blocked.` };
}

export function isSelected({ anchor, focus }: Selection, { row, column }: Position): boolean {
  const between = (value: number, a: number, b: number): boolean => value >= Math.min(a, b) && value <= Math.max(a, b);
  return between(row, anchor.row, focus.row) && between(column, anchor.column, focus.column);
}

export function mark(
  rows: readonly SheetRow[],
  columns: readonly SheetColumn[],
  selection: Selection,
): MarkedSelection {
  const name = ({ row, column }: Position): MarkedSelection['focus'] => ({
    row: rows[row] && rowKey(rows[row]),
    agent: columns[column]?.agent?.id,
  });
  return { anchor: name(selection.anchor), focus: name(selection.focus) };
}

/** Shrinks to one corner if the other has gone, and gives nothing if both have. */
export function locate(
  rows: readonly SheetRow[],
  columns: readonly SheetColumn[],
  marked: MarkedSelection,
): Selection | undefined {
  const [anchor, focus = anchor] = [marked.anchor, marked.focus]
    .map(({ row, agent }) => ({
      row: rows.findIndex((each) => rowKey(each) === row),
      column: columns.findIndex((each) => each.agent?.id === agent),
    }))
    .filter(({ row, column }) => row >= 0 && column >= 0);
  return anchor && focus && { anchor, focus };
}

function rowKey({ heading, serviceId, tools }: SheetRow): string {
  return heading ? serviceId : `${serviceId}.${tools[0]?.tool}`;
}

/** One edit for each service and column in the selection. */
export function editsFor(rows: readonly SheetRow[], columns: readonly SheetColumn[], selection: Selection): RuleEdit[] {
  const { focus, anchor } = selection;
  const [top, bottom] = [Math.min(focus.row, anchor.row), Math.max(focus.row, anchor.row)];
  const selectedRows = rows.slice(top, bottom + 1);
  const byService = new Map<string, SheetTool[]>();
  for (const [offset, { heading, serviceId, tools }] of selectedRows.entries()) {
    // A range that runs on past a heading into its tools means just those tools.
    if (heading && offset < selectedRows.length - 1) continue;
    const collected = byService.get(serviceId) ?? [];
    collected.push(...tools);
    byService.set(serviceId, collected);
  }
  return columns
    .filter((_, column) => isSelected(selection, { row: top, column }))
    .flatMap((column) => [...byService].map(([serviceId, tools]) => ({ serviceId, column, tools })));
}
