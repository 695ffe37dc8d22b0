import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../../support/eventually';
import { MOCK_SERVER, startMockRemote } from '../../support/mock';
import { hasTexts, type Scene, type WebPage } from './scene';

const SECRET = 'sk-live-0123456789abcdef';

export function describeServiceForm(scene: Scene) {
  const registry = () => readFileSync(join(scene.editor.stateHome, 'registry.json'), 'utf8');
  const saved = async () => (await scene.hub.call('service.list', {}))[0]!;
  const closed = (page: WebPage) => eventually(() => assert.ok(page.frame.isDetached()));

  describe('the service form', () => {
    it("fills itself from a README's JSON, discovers tools before saving, and saves the trimmed list", async () => {
      const entry = {
        command: process.execPath,
        args: [MOCK_SERVER, '{"tools":["read","write","erase"]}'],
        env: { API_KEY: SECRET },
      };
      const page = await scene.opens(() => scene.window.palette('Patchbay: Add Service Manually'));
      await page.role('textbox', 'Paste to fill in').and(page.frame.locator(':focus')).waitFor();
      await page.fill('Paste to fill in', JSON.stringify({ mcpServers: { 'Team Notes': entry } }, null, 2));
      await page.shows('as team-notes__tool');
      await page.click('Discover Tools');
      await page.shows('3 of 3 ticked');
      assert.equal(await saved(), undefined);

      await page.click('None');
      await page.click('Add Service');
      await hasTexts(page.role('alert'), [/^Tick at least one tool/]);
      await page.click('All');
      await page.rows('Allowed tools', 'erase').click();
      await page.role('checkbox', '~/shop').click();
      await page.select('Sharing', 'One for each project');
      await page.frame.getByText('Limits', { exact: true }).click();
      await page.fill('Call time-out, in seconds', '2.5');
      await page.click('Add Service');
      await closed(page);

      const { slug, allowedTools, scopes, sharing, limits } = await saved();
      assert.deepEqual(
        { slug, allowedTools: allowedTools.toSorted(), scopes, sharing, limits },
        {
          slug: 'team-notes',
          allowedTools: ['read', 'write'],
          scopes: [scene.project],
          sharing: 'project',
          limits: { timeoutMs: 2500 },
        },
      );
      assert.ok(!registry().includes(SECRET));
    });

    it('fills itself from a command line, and says what is wrong', async () => {
      await scene.addMock('taken');
      const page = await scene.open('patchbay.addServiceManually');
      await page.click('Add Service');
      await hasTexts(page.role('alert'), [/^Give the service a name/, /^Enter the program/]);
      await page.fill('Name', 'taken');
      await page.fill('Paste to fill in', 'no-such-program --root "My Files" "one\ntwo"');
      assert.equal(await page.role('textbox', 'Argument 2').inputValue(), 'My Files');
      assert.equal(await page.role('textbox', 'Argument 3').inputValue(), 'one\ntwo');
      await page.click('Discover Tools');
      await hasTexts(page.role('alert'), [/no-such-program/]);
      await page.click('Add Service');
      await hasTexts(page.role('alert').last(), [/taken/]);
    });

    it('edits a remote service without showing or losing its token', async () => {
      const remote = await startMockRemote({
        tools: ['get_a', 'get_b', 'put'],
        requireHeaders: { authorization: `Bearer ${SECRET}` },
      });
      try {
        const connection = { ...remote.connection, auth: { type: 'bearer', token: SECRET } } as const;
        const { id } = await scene.hub.call('service.add', { slug: 'api', connection, allowedTools: ['get_*'] });
        const page = await scene.open('patchbay.editService', id);
        assert.ok(!(await page.role('textbox', 'Token').inputValue()).includes(SECRET));
        await page.click('Discover Tools');
        await page.rows('Allowed tools', 'get_b').click();
        await page.click('Add Header');
        await page.fill('Header 1 name', 'X-Team');
        await page.fill('Header 1 value', 'shop');
        await page.frame.getByText('Limits', { exact: true }).click();
        const keep = page.role('checkbox', 'Keep a used session until its caller leaves');
        // Not `check`, which looks at once: the toolkit shows the new state in the next frame.
        await keep.click();
        await eventually(async () => assert.ok(await keep.isChecked()));
        await scene.hub.call('tool.setRule', { service: id, tools: ['put'], rule: 'block' });
        await page.click('Save');
        await closed(page);

        const { allowedTools, toolRules, limits } = await saved();
        assert.deepEqual(
          { allowedTools, toolRules, limits },
          { allowedTools: ['get_a'], toolRules: { put: 'block' }, limits: { keepWhileConnected: true } },
        );
        assert.match(JSON.stringify(await scene.hub.call('tool.call', { name: 'api.get_a' })), /mock:get_a/);
      } finally {
        await remote.close();
      }
    });
  });
}
