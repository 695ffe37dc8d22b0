import type { ComponentChildren, VNode } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { PolicyGrid } from '../../src/model/control/tools';
import { type ToolRule, toolRuleSchema } from '../../src/model/service';
import { plural } from '../ui/format';
import { Icon } from '../ui/icon';
import { useRows } from '../ui/use-rows';
import { RULES } from './rules';
import { cellAt, isSelected, type Position, type Selection, type SheetColumn, type SheetRow } from './sheet';

const ROW_HEIGHT = 26;
const HEADER_HEIGHT = 54;

interface GridProps {
  grid: PolicyGrid;
  /** The grid is still the last folder's. */
  loading: boolean;
  rows: readonly SheetRow[];
  columns: readonly SheetColumn[];
  selection: Selection;
  titleOf: (column: SheetColumn) => string;
  /** What stands beneath a column's title. */
  presetOf: (column: SheetColumn) => ComponentChildren;
  onSelect: (selection: Selection) => void;
  onRule: (rule: ToolRule) => void;
}

/** Works as a spreadsheet does: arrows move, Shift or a drag extends, and a title selects its row or column. */
export function Grid(props: GridProps): VNode {
  const { grid, loading, rows, columns, selection, titleOf, presetOf, onSelect, onRule } = props;
  const sight = useRows(rows.length, ROW_HEIGHT, HEADER_HEIGHT);
  const movedSideways = useRef(false);
  const { anchor, focus } = selection;
  const last = { row: rows.length - 1, column: columns.length - 1 };
  const moveTo = (to: Position, extend: boolean): void => onSelect({ anchor: extend ? anchor : to, focus: to });
  const selectColumn = (column: number): void =>
    onSelect({ anchor: { row: last.row, column }, focus: { row: 0, column } });

  useLayoutEffect(() => {
    if (movedSideways.current) {
      document.getElementById(cellId(focus))?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    }
    movedSideways.current = false;
  });

  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.target !== event.currentTarget || event.altKey) return;
    const key = event.key.toLowerCase();
    const command = event.ctrlKey || event.metaKey;
    const rule = toolRuleSchema.options.find((name) => RULES[name].key === key);
    const row = sight.move(event.key, focus.row);
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];

    if (command && key === 'a') onSelect({ anchor: last, focus: { row: 0, column: 0 } });
    else if (command && key === ' ') selectColumn(focus.column);
    else if (command) return;
    else if (rule) onRule(rule);
    else if (row !== undefined) {
      sight.reveal(row);
      moveTo({ ...focus, row }, event.shiftKey);
    } else if (step) {
      movedSideways.current = true;
      moveTo({ ...focus, column: Math.max(0, Math.min(last.column, focus.column + step)) }, event.shiftKey);
    } else return;
    event.preventDefault();
    // The editor would otherwise run its own command for the same key.
    event.stopPropagation();
  };

  return (
    <div
      ref={sight.attach}
      class="grid"
      role="grid"
      aria-label="Tools against agents"
      aria-multiselectable
      aria-busy={loading}
      aria-rowcount={rows.length + 1}
      aria-activedescendant={focus.row >= sight.first && focus.row < sight.end ? cellId(focus) : undefined}
      tabIndex={0}
      style={{
        '--columns': columns.length,
        '--row-height': `${ROW_HEIGHT}px`,
        '--header-height': `${HEADER_HEIGHT}px`,
      }}
      onKeyDown={onKeyDown}
    >
      <div class="grid-row grid-header" role="row" aria-rowindex={1}>
        <div role="columnheader">Tool</div>
        {columns.map((column, index) => (
          <div role="columnheader">
            <span
              class="clip"
              title={`Select all of ${titleOf(column)} (Ctrl+Space)`}
              onClick={() => selectColumn(index)}
            >
              {titleOf(column)}
            </span>
            {presetOf(column)}
          </div>
        ))}
      </div>
      <div class="grid-rows" role="rowgroup" style={{ height: `${rows.length * ROW_HEIGHT}px` }}>
        {rows.slice(sight.first, sight.end).map((sheetRow, offset) => {
          const row = sight.first + offset;
          return (
            <div
              key={row}
              class="grid-row"
              role="row"
              aria-rowindex={row + 2}
              data-heading={sheetRow.heading}
              style={{ top: `${row * ROW_HEIGHT}px` }}
            >
              <div
                role="rowheader"
                onClick={() => onSelect({ anchor: { row, column: last.column }, focus: { row, column: 0 } })}
              >
                <RowTitle row={sheetRow} />
              </div>
              {columns.map((sheetColumn, column) => {
                const here = { row, column };
                const { rule, reason } = cellAt(grid, sheetRow, sheetColumn);
                return (
                  <div
                    id={cellId(here)}
                    role="gridcell"
                    title={reason}
                    aria-selected={isSelected(selection, here)}
                    data-focused={row === focus.row && column === focus.column}
                    data-rule={rule}
                    onMouseDown={({ shiftKey }) => moveTo(here, shiftKey)}
                    onMouseEnter={({ buttons }) => buttons === 1 && moveTo(here, true)}
                  >
                    <Icon name={RULES[rule].icon} tone={RULES[rule].tone} />
                    {RULES[rule].label}
                  </div>
                );
              })}
            </div>
          );
        })}
      </div>
    </div>
  );
}

function RowTitle({ row: { heading, server, tools } }: { row: SheetRow }): VNode {
  const name = heading ? server : tools[0]?.tool;
  const note = heading ? plural(tools.length, 'tool') : tools[0]?.readOnly && 'read-only';
  return (
    <>
      <span class="clip" title={name}>
        {name}
      </span>{' '}
      <span class="grid-note">{note}</span>
    </>
  );
}

function cellId({ row, column }: Position): string {
  return `cell-${row}-${column}`;
}
