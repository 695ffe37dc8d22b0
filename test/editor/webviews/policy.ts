import assert from 'node:assert/strict';
import { toolNames } from '../support/agents';
import { hasTexts, type Scene } from './scene';

const reader = (name: string) => ({ name, inputSchema: { type: 'object' }, annotations: { readOnlyHint: true } });

export function describePolicy(scene: Scene) {
  async function openGrid() {
    await scene.addMock('git', { tools: [reader('log'), 'push', 'reset'] });
    const agent = await scene.connect('intern');
    const page = await scene.open('patchbay.openPolicy');
    const grid = page.role('grid');
    const rows = grid.getByRole('rowgroup').getByRole('row');
    // The columns are the service's rule, the editor's chat and the intern.
    await hasTexts(rows, [/^git/, 'log read-only Allow Allow Allow', /^push/, /^reset/]);
    return { agent, page, grid, rows };
  }

  describe('Policy', () => {
    it('sets one cell by keyboard, and gives the reason for each verdict', async () => {
      const { agent, page, grid, rows } = await openGrid();
      for (const key of ['ArrowDown', 'ArrowRight', 'ArrowRight', 'b']) await grid.press(key);
      await hasTexts(rows.nth(2), ['push Allow Allow Block']);
      await hasTexts(page.role('status', 'Reason'), [/^git\.push for intern: .*block git\.push/]);
      assert.deepEqual(await toolNames(agent), ['git__log', 'git__reset']);

      for (const key of ['ArrowDown', 'ArrowLeft', 'ArrowLeft', 'k']) await grid.press(key);
      await hasTexts(rows.nth(3), ['reset Ask Ask Ask']);
      for (const key of ['ArrowRight', 'a']) await grid.press(key);
      await page.shows('Another rule decides 1 cell. The service "git" asks before "reset".');
    });

    it('keeps the selection on its cell when an agent is added meanwhile', async () => {
      const { page, grid, rows } = await openGrid();
      await rows.nth(3).getByRole('gridcell').nth(2).click();
      await scene.connect('latecomer');
      await page.shows('latecomer');
      await grid.press('b');
      await hasTexts(rows, [
        /^git/,
        /^log read-only( Allow){4}$/,
        /^push( Allow){4}$/,
        'reset Allow Allow Block Allow',
      ]);
    });

    it('names a service that could not list its tools', async () => {
      await scene.addMock('broken', { crash: 'No database.' });
      const { page } = await openGrid();
      await page.shows('No tools are known yet for broken.');
    });

    it('edits many cells at once, and applies the read-only preset', async () => {
      const { agent, page, rows } = await openGrid();
      await page.role('checkbox', 'Read-only').last().click();
      await hasTexts(rows, [/Allow Allow Mixed$/, /Allow$/, /Allow Allow Block$/, /Allow Allow Block$/]);
      assert.deepEqual(await toolNames(agent), ['git__log']);
      await page.role('checkbox', 'Read-only').last().click();
      await hasTexts(rows.first(), [/Allow Allow Allow$/]);

      await rows.nth(1).getByRole('gridcell').nth(1).click();
      await rows
        .nth(2)
        .getByRole('gridcell')
        .nth(2)
        .click({ modifiers: ['Shift'] });
      await page.click('Ask');
      await hasTexts(rows, [/Allow Mixed Mixed$/, /Allow Ask Ask$/, /Allow Ask Ask$/, /Allow Allow Allow$/]);

      await page.select('Kind of tool', 'Tools that may write');
      await rows.first().getByRole('gridcell').first().click();
      await page.click('Block');
      await hasTexts(rows, ['git 2 tools Block Block Block', /^push/, /^reset/]);
      assert.deepEqual(await toolNames(agent), ['git__log']);
    });
  });
}
