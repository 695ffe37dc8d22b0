import assert from 'node:assert/strict';
import { join } from 'node:path';
import { HubLink } from '../../../src/control/link';
import { eventually } from '../../support/eventually';
import { callText } from '../support/agents';
import { ROOT } from '../support/install';
import { THEMES } from '../support/workbench';
import { CREATE_ISSUE } from './call';
import { hasTexts, type Scene, setSidebarWidth, type WebPage } from './scene';

const MARKUP = '<b id="markup">bold</b><img src=x>';

export function describeEveryPage(scene: Scene) {
  /** Shows each tab with a row opened, and runs `check` on it. */
  async function tourInspector(page: WebPage, check: (name: string) => Promise<void>) {
    await page.role('tab', 'Traffic').click();
    await page.rows('Traffic', 'Blocked').first().click();
    await check('traffic');
    await page.role('tab', 'Traffic').press('ArrowRight');
    await page.rows('Catalog').first().waitFor();
    await check('catalog');
    await page.rows('Catalog', 'create_issue').click();
    await page.fill('title', 'Broken cart');
    await page.click('Call');
    await page.shows('Done in');
    await check('call');
    await page.role('textbox', 'title').press('Escape');
    await page.role('tab', 'Activity').click();
    await page.rows('Audit log').first().click();
    await check('activity');
  }

  async function addTracker() {
    const service = await scene.addMock(
      'tracker',
      { tools: [CREATE_ISSUE, 'erase'] },
      { toolRules: { erase: 'block' } },
    );
    await scene.addMock('broken', { crash: 'The database is locked' });
    await callText(await scene.connect('intern'), 'tracker__erase');
    return service;
  }

  describe('every page', () => {
    it("keeps markup in a tool's name, description and result as text", async () => {
      const properties = { [MARKUP]: { type: 'string', description: MARKUP } };
      const tool = { name: MARKUP, description: MARKUP, inputSchema: { type: 'object', properties } };
      const { id } = await scene.addMock('odd', { tools: [tool] });
      const staysText = async (page: WebPage, element: ReturnType<WebPage['role']>) => {
        await element.filter({ hasText: '<img src=x>' }).first().waitFor();
        assert.equal(await page.frame.locator('b, img').count(), 0);
      };

      const inspector = await scene.openInspector('Call');
      await inspector.rows('Catalog', MARKUP).click();
      await staysText(inspector, inspector.role('group', 'Arguments'));
      await inspector.click('Call');
      await staysText(inspector, inspector.role('group', 'Result'));
      await inspector.role('tab', 'Traffic').click();
      await inspector.select('Messages', 'Service side');
      await inspector.rows('Traffic', MARKUP).click();
      await staysText(inspector, inspector.role('region', 'Message'));
      await inspector.role('tab', 'Activity').click();
      await staysText(inspector, inspector.rows('Audit log'));

      const policy = await scene.open('patchbay.openPolicy');
      await staysText(policy, policy.role('rowheader'));
      const form = await scene.open('patchbay.editService', id);
      await form.click('Discover Tools');
      await staysText(form, form.rows('Allowed tools'));
    });

    it('draws only what is in sight of 5,000 tools, and reaches the last by keyboard', async () => {
      await scene.addMock('many', { toolCount: 5000, prompts: [], resources: [], resourceTemplates: [] });
      const inspector = await scene.openInspector('Call');
      await inspector.role('listbox', 'Catalog').press('End');
      await inspector.frame.locator('[role=option][aria-posinset="5000"]').waitFor();
      assert.ok((await inspector.rows('Catalog').count()) < 50);

      const policy = await scene.open('patchbay.openPolicy');
      await policy.role('grid').press('End');
      await policy.frame.locator('[role=row][aria-rowindex="5002"]').waitFor();
      assert.ok((await policy.role('row').count()) < 50);
    });

    for (const theme of Object.keys(THEMES) as (keyof typeof THEMES)[]) {
      it(`passes axe-core in the ${theme} theme`, async () => {
        const { id } = await addTracker();
        await scene.window.setTheme(theme);
        const check = async (page: WebPage, name: string) => {
          await scene.window.screenshot(`${name} ${theme}`);
          await page.assertAccessible();
        };
        const inspector = await scene.open('patchbay.openInspector');
        await tourInspector(inspector, (name) => check(inspector, name));

        const policy = await scene.open('patchbay.openPolicy');
        await policy.role('grid').press('ArrowRight');
        await check(policy, 'policy');
        const form = await scene.open('patchbay.editService', id);
        await form.click('Discover Tools');
        await form.rows('Allowed tools', 'erase').click();
        await check(form, 'service form');
      });
    }

    it('fits a sidebar of 300 pixels', async () => {
      await addTracker();
      await scene.window.setTheme('dark');
      const page = await scene.opens(() => scene.window.showOnly('Inspector'));
      await setSidebarWidth(scene.window, 300);
      await eventually(async () => assert.ok((await page.frame.evaluate(() => innerWidth)) <= 300));
      await tourInspector(page, async (name) => {
        await scene.window.screenshot(`sidebar ${name}`);
        await page.assertFits();
        await page.assertDetailInSight();
        await page.assertAccessible('sideBar');
      });
      await scene.window.execute('workbench.view.explorer');
    });

    it('says so when the hub moves to another host, and carries on', async () => {
      await scene.addMock('moving');
      const page = await scene.openInspector('Call');
      await page.rows('Catalog', 'moving__greet').click();
      const argument = page.role('group', 'Arguments').getByRole('textbox');
      await argument.fill('half typed');
      await page.role('tab', 'Traffic').click();
      await page.fill('Filter traffic', 'moving');
      const call = (tool: string) => scene.hub.call('tool.call', { name: `moving__${tool}`, root: scene.project });
      await call('echo');
      await hasTexts(page.rows('Traffic'), [/moving__echo/]);

      await page.frame.evaluate(`
        window.sawWait = false;
        new MutationObserver(() => (sawWait ||= document.body.textContent.includes('Connecting to the hub')))
          .observe(document.body, { childList: true, subtree: true })`);
      // A hub yields only once no process is in use.
      await scene.hub.call('service.restart', { service: 'moving' });
      const serve = new HubLink({
        home: scene.editor.stateHome,
        distFolder: join(ROOT, 'dist'),
        host: 'serve',
        port: 0,
      });
      try {
        await serve.start();
        await eventually(async () => assert.equal((await scene.hub.call('hub.status', {})).host, 'serve'));
        await page.shows(`:${(await serve.call('hub.status', {})).endpoint.port}/mcp`);
        assert.ok(await page.frame.evaluate('sawWait'));
        await call('counter');
        await hasTexts(page.rows('Traffic'), [/^Succeeded moving__counter/, /^Succeeded moving__echo/]);
        await page.role('tab', 'Call').click();
        assert.equal(await argument.inputValue(), 'half typed');
      } finally {
        await serve.close();
      }
    });

    it('brings a tab back as it was after the window reloads', async () => {
      const before = await scene.openInspector('Activity');
      await before.select('Period', 'Last 7 days');
      await scene.open('patchbay.openPolicy');
      // The editor's own command saves its state first, which a reload of the browser's page does not wait for.
      await Promise.all([scene.window.page.waitForEvent('load'), scene.window.palette('Developer: Reload Window')]);
      await scene.window.ready();
      await scene.window.webview('h1:text("Policy")');
      const after = await scene.opens(() => scene.window.page.getByRole('tab', { name: 'Patchbay Inspector' }).click());
      assert.equal(await after.role('combobox', 'Period').inputValue(), '168');
    });
  });
}
