import assert from 'node:assert/strict';
import { cellAt, columnsOf, editsFor, locate, mark, rowsOf } from '../../../webview/policy/sheet';

const grid: any = {
  agents: ['codex', 'cursor'],
  tools: ['git.log', 'git.push', 'db.query', 'db.drop'].map((name) => {
    const [server, tool] = name.split('.');
    return { serviceId: server, server, tool, readOnly: false, rule: 'allow' };
  }),
  reasons: [
    { action: 'allow', reason: 'Listed.' },
    { action: 'deny', rule: 'agent-block', reason: 'Blocked.' },
  ],
  verdicts: [
    [0, 0],
    [0, 1],
    [0, 1],
    [0, 1],
  ],
};
const columns = columnsOf(grid);
const rows = rowsOf(grid, () => true);

function edited(shown, [top, left], [bottom, right]) {
  const selection = { anchor: { row: bottom, column: right }, focus: { row: top, column: left } };
  return editsFor(shown, columns, selection).map(
    ({ serviceId, column, tools }) => `${column.agent?.id ?? '*'} ${serviceId} ${tools.map(({ tool }) => tool).join()}`,
  );
}

describe('the policy grid', () => {
  it("sums up a service's tools in its heading", () => {
    const lastColumn = rows.map((row) => cellAt(grid, row, columns[2]!).rule);
    assert.deepEqual(lastColumn, ['mixed', 'allow', 'block', 'block', 'block', 'block']);
  });

  it('edits each service and column of a range once', () => {
    assert.deepEqual(edited(rows, [2, 0], [4, 1]), ['* git push', '* db query', 'codex git push', 'codex db query']);
  });

  it('keeps the selection on its tools and agents while others come and go', () => {
    const [push, query] = [
      { row: 2, column: 1 },
      { row: 4, column: 2 },
    ];
    const marked = mark(rows, columns, { anchor: push, focus: query });
    const without = (...gone) => rowsOf(grid, ({ tool }) => !gone.includes(tool));
    const moreColumns = columnsOf({ ...grid, agents: ['claude', ...grid.agents] });
    assert.deepEqual(locate(without('log'), moreColumns, marked), {
      anchor: { row: 1, column: 2 },
      focus: { row: 3, column: 3 },
    });
    assert.deepEqual(locate(without('query'), columns, marked), { anchor: push, focus: push });
    assert.equal(locate(without('push', 'query'), columns, marked), undefined);
  });

  it('takes a heading for the tools that are shown beneath it, and no hidden one', () => {
    assert.deepEqual(edited(rows, [3, 2], [3, 2]), ['cursor db query,drop']);
    const filtered = rowsOf(grid, ({ tool }) => tool === 'drop');
    assert.deepEqual(edited(filtered, [0, 2], [0, 2]), ['cursor db drop']);
  });
});
