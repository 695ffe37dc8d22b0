import assert from 'node:assert/strict';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually';
import { mockStdio } from '../support/mock';
import { attachToHub, callText, connectAgent, connectClient, toolNames } from './support/agents';
import { freePort, useEditor, type Editor } from './support/editor';
import type { Workbench } from './support/workbench';

describe('commands from the palette', () => {
  let editor: Editor, window: Workbench, hub, client, project;
  const agent = async (name) => (await hub.call('agent.list', {})).find(({ id }) => id === name);
  const echo = (through = client) => callText(through, 'mock__echo', { text: 'hi' });
  const run = async (title: string, ...picks: string[]) => {
    await window.palette(`Patchbay: ${title}`);
    for (const label of picks) await window.pick(label);
  };

  useEditor({ variables: { PATCHBAY_PORT: 'eighty' } }, async (started) => {
    editor = started;
    project = editor.project('shop');
    editor.write('.patchbay/registry.json', { version: 1, settings: { port: await freePort() } });
    window = await editor.openWindow(project);
    hub = await attachToHub(editor);
    client = editor.own(await connectAgent(hub, 'script'));
  });

  it('work although PATCHBAY_PORT is no port, which is reported', async () => {
    await window.execute('notifications.showList');
    await window.page.locator('.notifications-center').getByText('PATCHBAY_PORT is "eighty"').first().waitFor();
  });

  it('say what to do when there is no tool to call', async () => {
    await run('Call Tool');
    await window.notification(/no tools.*Add Service/).waitFor();
  });

  it('import from any file', async () => {
    const { command, args } = mockStdio();
    const file = editor.write('downloads/servers.json', { mcpServers: { mock: { command, args } } });
    await run('Import from File...');
    await window.chooseFile(file);
    await window.pick('Everywhere');
    await window.confirmPicks();
    await eventually(async () => assert.equal(await echo(), 'hi'));
  });

  it('enable a service, and follow its log', async () => {
    await hub.call('service.update', { service: 'mock', changes: { enabled: false } });
    await run('Enable Service', 'mock');
    await eventually(async () => assert.equal(await echo(), 'hi'));

    await run('Show Service Log', 'mock');
    await window.page.getByRole('tab', { name: /mock\.log/ }).waitFor();
    const { pid } = (await hub.call('service.restart', { service: 'mock' })).health.instances[0];
    await eventually(async () => assert.match(await window.activeText(), new RegExp(`\\b${pid}\\b`)));
  });

  it('ask before a tool, and forget an answer of Always', async () => {
    await run('Ask Before Tool', 'mock', 'echo');
    await eventually(async () => {
      assert.equal((await hub.call('tool.explain', { agent: 'script', name: 'mock.echo' })).action, 'ask');
    });
    const call = echo();
    await window.answerNotification('Allow script to call mock.echo?', 'Always');
    assert.equal(await call, 'hi');
    await run('Forget Approvals', 'script');
    await eventually(async () => assert.deepEqual((await agent('script')).approved, []));
    await hub.call('tool.setRule', { service: 'mock', tools: ['echo'], rule: 'allow' });
  });

  it("accept all of a service's changed tools", async () => {
    const list = (description) =>
      ['one', 'set_tools'].map((name) => ({ name, description, inputSchema: { type: 'object' } }));
    await hub.call('service.add', {
      slug: 'shifty',
      connection: mockStdio({ tools: list('Old') }),
      holdChangedTools: true,
    });
    await callText(client, 'shifty__set_tools', { tools: list('New') });
    await eventually(async () => assert.equal((await hub.call('tool.changes', {})).length, 2));
    await run('Accept All Changed Tools', 'shifty');
    await eventually(async () => assert.ok((await toolNames(client)).includes('shifty__one')));
  });

  it("copy the workspace's endpoint, and let requests without a token use it", async () => {
    await run('Copy Endpoint URL');
    await eventually(async () => assert.match(await window.clipboard(), /\/w\/shop-\w+\/mcp$/));
    const entry = { url: await window.clipboard(), headers: {} };
    await assert.rejects(connectClient(entry), { code: 401 });

    await run('Choose the Agent for Requests Without a Token...', 'script');
    await window.choose('Allow');
    assert.equal(await echo(editor.own(await eventually(() => connectClient(entry)))), 'hi');
    await run('Choose the Agent for Requests Without a Token...');
    await window.pickRow('script').getByText('current').waitFor();
    await window.pick('Refuse Them');
    await eventually(async () => assert.equal((await hub.call('settings.get', {})).tokenlessAgent, undefined));
  });

  it('pin an agent to folders, and remove it', async () => {
    const other = editor.project('other');
    await run('Pin Agent to Folders...', 'script', 'shop', 'Another folder…');
    await window.confirmPicks();
    await window.chooseFile(`${other}/`);
    await eventually(async () => assert.deepEqual((await agent('script')).folders, [project, other]));

    await run('Remove Agent...', 'script');
    await window.choose('Remove');
    await eventually(async () => assert.equal(await agent('script'), undefined));
  });

  it("open an AI tool's config, or say that it has none yet", async () => {
    mkdirSync(join(editor.home, '.cursor'));
    await run("Open an AI Tool's Config", 'Cursor');
    await window.notification(/Cursor has no .*mcp\.json yet/).waitFor();
    await hub.call('client.connect', { client: 'cursor' });
    await run("Open an AI Tool's Config", 'Cursor');
    await eventually(async () => assert.match(await window.activeText(), /"hub"/));
  });

  it('do not remove the agent of a connected AI tool, which would be left with a dead entry', async () => {
    await run('Remove Agent...', (await agent('cursor')).name);
    await window.answerNotification('Cursor is connected', 'Disconnect');
    await window.pick('Disconnect');
    await eventually(async () => assert.equal(await agent('cursor'), undefined));
  });

  it("change the port, and show the hub's log", async () => {
    const port = await freePort();
    await run('Change Port...');
    await window.answer('connected over HTTP', String(port));
    await window.notification(`now listens on port ${port}`).waitFor();
    assert.equal((await hub.call('hub.status', {})).endpoint.port, port);

    await run('Show Hub Log');
    await eventually(async () => assert.match(await window.activeText(), /started/));
  });
});
