import assert from 'node:assert/strict';
import { eventually } from '../../support/eventually';
import { Journal } from '../../support/mock';
import { toolNames } from '../support/agents';
import { hasTexts, type Scene } from './scene';

const PIXEL = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==';

export const CREATE_ISSUE = {
  name: 'create_issue',
  description: 'Creates a ticket in the tracker.',
  inputSchema: {
    type: 'object',
    required: ['title'],
    properties: {
      title: { type: 'string', description: 'One line.' },
      points: { type: 'integer' },
      urgent: { type: 'boolean' },
      labels: { type: 'array', items: { type: 'string' } },
    },
  },
};

export function describeCall(scene: Scene) {
  describe('Call', () => {
    it('finds a tool by meaning, and calls it from a form or from raw JSON', async () => {
      const journal = new Journal();
      const sent = () => journal.received('tools/call').at(-1)?.params.arguments;
      await scene.addMock('tracker', { journal, tools: ['list_boards', CREATE_ISSUE] });
      const page = await scene.openInspector('Call');
      await page.fill('Search the catalog', 'creating tickets');
      await page.rows('Catalog', 'tracker__create_issue').waitFor();
      await page.role('textbox', 'Search the catalog').press('Enter');

      await page.fill('points', 'three');
      await page.click('Call');
      await hasTexts(page.role('alert'), ['This is required.', /^Enter a number/]);
      await page.fill('title', 'Broken cart');
      await page.fill('points', '3');
      await page.select('urgent', 'false');
      await page.fill('labels', 'bug\ncart');
      await page.role('textbox', 'title').press('Enter');
      await page.shows('tracker:create_issue');
      const typed = { title: 'Broken cart', points: 3, urgent: false, labels: ['bug', 'cart'] };
      assert.deepEqual(sent(), typed);

      await page.role('checkbox', 'Raw JSON').click();
      assert.deepEqual(JSON.parse(await page.role('textbox', 'Arguments as JSON').inputValue()), typed);
      await page.fill('Arguments as JSON', '{"beyond": "the schema"}');
      await page.role('checkbox', 'Raw JSON').click();
      await page.shows('they stay as JSON');
      await eventually(async () => assert.ok(await page.role('checkbox', 'Raw JSON').isChecked()));
      await page.click('Call');
      await eventually(() => assert.deepEqual(sent(), { beyond: 'the schema' }));
    });

    it('shows text, JSON and images, progress and a cancellation, prompts and resources', async () => {
      const journal = new Journal();
      await scene.addMock('kit', { journal, tools: ['result', 'sleep'] });
      const page = await scene.openInspector('Call');
      const outcome = page.role('group', 'Result');
      const callRaw = async (tool: string, value: object) => {
        await page.rows('Catalog', tool).click();
        await page.role('checkbox', 'Raw JSON').click();
        await page.fill('Arguments as JSON', JSON.stringify(value));
        await page.click('Call');
      };

      const content = [
        { type: 'text', text: 'Plain words' },
        { type: 'image', mimeType: 'image/png', data: PIXEL },
      ];
      await callRaw('kit__result', { result: { content, structuredContent: { total: 7 } } });
      await hasTexts(outcome, [/Plain words \{ "total": 7 \}$/]);
      await eventually(async () =>
        assert.equal(await outcome.getByRole('img').evaluate((image: any) => image.naturalWidth), 1),
      );

      await callRaw('kit__sleep', { ms: 600_000, progressEveryMs: 50 });
      await page.shows(/Progress: \d+/);
      await page.click('Cancel');
      await hasTexts(outcome, ['Cancelled.']);
      await eventually(() => assert.equal(journal.entries('cancelled').length, 1));

      await page.rows('Catalog', 'kit__greet').click();
      await page.role('group', 'Arguments').getByRole('textbox').fill('Ada');
      await page.click('Get');
      await hasTexts(outcome, [/user .*Ada/]);
      await page.rows('Catalog', 'mock://note').click();
      await page.click('Read');
      await hasTexts(outcome, [/mock:\/\/note .*kit/]);

      await page.rows('Catalog', 'mock://items/{id}').click();
      await page.fill('uri', 'mock://items/7');
      await page.rows('Catalog', 'mock://note').click();
      await page.rows('Catalog', 'mock://items/{id}').click();
      await page.shows('Replace each part');
      assert.equal(await page.role('textbox', 'uri').inputValue(), 'mock://items/7');
    });

    it('lists exactly what an agent sees in a folder, and calls as that agent', async () => {
      const blog = scene.editor.project('blog');
      const bare = { prompts: [], resources: [], resourceTemplates: [] };
      await scene.addMock('git', { ...bare, tools: ['log', 'push'] });
      await scene.addMock('posts', { ...bare, tools: ['publish'] }, { scopes: [blog] });
      const agent = await scene.connect('intern', { block: ['git.push'] }, blog);
      const page = await scene.openInspector('Call');
      await hasTexts(page.rows('Catalog'), [/git__log/, /git__push/]);

      await page.rows('Catalog', 'git__push').click();
      await page.select('As agent', 'intern');
      await page.select('In folder', '~/blog');
      assert.deepEqual(await toolNames(agent), ['git__log', 'posts__publish']);
      await hasTexts(page.rows('Catalog'), [/git__log/, /posts__publish/]);
      await page.click('Call');
      await hasTexts(page.role('alert'), [/block git\.push/]);
      await page.select('As agent', 'yourself');
      await hasTexts(page.role('alert'), []);
      await page.select('As agent', 'intern');

      await scene.hub.call('agent.update', { agent: 'intern', changes: { mode: 'search' } });
      await hasTexts(page.rows('Catalog'), [/search_tools/, /call_tool/]);
    });

    it('opens a tool that is picked in the editor, follows its schema, and calls it by keyboard', async () => {
      const journal = new Journal();
      // The dot gives it a published name that only the hub knows.
      const listing = (properties) => [{ name: 'issues.find', inputSchema: { type: 'object', properties } }];
      const toolsFile = scene.editor.write('tools.json', listing({ number: { type: 'string' } }));
      const { id } = await scene.addMock('tracker', { journal, toolsFile });
      await scene.window.openSidebar();
      await scene.window.row('Services', 'tracker').waitFor();
      const page = await scene.open('patchbay.callTool', { service: id, tool: 'issues.find' });
      await page.fill('number', '7');

      scene.editor.write('tools.json', listing({ number: { type: 'integer' }, open: { type: 'boolean' } }));
      await scene.hub.call('service.restart', { service: id, root: scene.project });
      await page.select('open', 'true');
      await page.role('combobox', 'open').press('Control+Enter');
      await page.shows('Done in');
      assert.deepEqual(
        journal.received('tools/call').map(({ params }) => params.arguments),
        [{ number: 7, open: true }],
      );
      await scene.window.execute('workbench.view.explorer');
    });

    it("calls another project's tool in that project, though this one has a service of the same name", async () => {
      await scene.addMock('db', { name: 'shop', tools: ['query'] }, { scopes: [scene.project] });
      const { id } = await scene.addMock(
        'db',
        { name: 'blog', tools: ['query'] },
        { scopes: [scene.editor.project('blog')] },
      );
      await scene.window.openSidebar();
      await scene.window.row('Services', 'Other Projects').waitFor();
      const page = await scene.open('patchbay.callTool', { service: id, tool: 'query' });
      await page.click('Call');
      await hasTexts(page.role('group', 'Result'), [/blog:query/]);
      await scene.window.execute('workbench.view.explorer');
    });

    it('still names the folder in force after the folder picker is dismissed', async () => {
      const page = await scene.openInspector('Call');
      await page.shows('No service offers anything here.');
      await page.select('In folder', 'another folder…');
      await scene.window.quickInput.locator('input[type=text]').press('Escape');
      await hasTexts(page.role('combobox', 'In folder').locator(':checked'), ['this workspace']);
    });

    it('says why a service cannot be reached, and offers the fix', async () => {
      await scene.addMock('broken', { crash: 'The database is locked' });
      const page = await scene.openInspector('Call');
      await page.role('region', 'Connection errors').getByText('broken', { exact: true }).click();
      await page.shows('The database is locked');
      const form = await scene.opens(() => page.click('Edit'));
      await form.role('heading', 'Edit broken').waitFor();
    });
  });
}
