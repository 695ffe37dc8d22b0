import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually';
import { attachToHub, callInChat, callText, chatTools, connectClient, copyEntry, toolNames } from './support/agents';
import { useEditor, type Editor } from './support/editor';
import { ROOT } from './support/install';
import type { Workbench } from './support/workbench';

const realServer = (name, ...args) => ({
  command: process.execPath,
  args: [join(ROOT, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`), ...args],
});

describe('the main job: import servers, open a folder, call their tools', () => {
  let editor: Editor, window: Workbench, hub, client, project, note;
  const slugs = async () => (await hub.call('service.list', {})).map(({ slug }) => slug).sort();

  useEditor({}, async (started) => {
    editor = started;
    project = editor.project('shop');
    note = editor.write('shop/note.txt', 'read through the hub');
    editor.write('shop/.mcp.json', { mcpServers: { files: realServer('filesystem', project) } });
    editor.write('.cursor/mcp.json', {
      mcpServers: { everything: realServer('everything'), unwanted: { command: 'never-run' } },
    });
    window = await editor.openWindow(project, editor.write('shop.code-workspace', { folders: [{ path: 'shop' }] }));
    hub = await attachToHub(editor);
  });

  it('welcomes a newcomer, and counts what it could import without taking any', async () => {
    await window.openSidebar();
    await window.view('Services').getByRole('button', { name: 'Import MCP Servers' }).last().waitFor();
    await window.page.locator('.activitybar .badge[aria-label*="Patchbay"]').getByText('3').waitFor();
    assert.deepEqual(await slugs(), []);
  });

  it('imports the ticked servers through the palette, and leaves their files alone', async () => {
    const source = readFileSync(join(editor.home, '.cursor/mcp.json'), 'utf8');
    await window.palette('Patchbay: Import MCP Servers');
    await window.pick('unwanted');
    await window.screenshot('import');
    await window.confirmPicks();
    await window.notification('Imported 2 servers').waitFor();
    assert.deepEqual(await slugs(), ['everything', 'files']);
    assert.equal(readFileSync(join(editor.home, '.cursor/mcp.json'), 'utf8'), source);
    await window.page.locator('.activitybar .badge[aria-label*="Patchbay"]').waitFor({ state: 'hidden' });
  });

  it("lets VS Code's own MCP client and the 1.x SDK client read a file", async () => {
    assert.match(await callInChat(window, 'files__read_text_file', { path: note }), /read through the hub/);
    client = editor.own(await connectClient(await copyEntry(window)));
    assert.equal(await callText(client, 'files__read_text_file', { path: note }), 'read through the hub');
    assert.equal(await callText(client, 'everything__echo', { message: 'hi' }), 'Echo: hi');
  });

  it('stops both when the tool is unticked in the sidebar', async () => {
    await window.showOnly('Services');
    await window.expand(window.row('Services', 'files'));
    await window.row('Services', 'read_text_file').getByRole('checkbox').click();

    await eventually(async () => assert.ok(!(await toolNames(client)).includes('files__read_text_file')));
    assert.match(await callText(client, 'files__read_text_file', { path: note }), /^refused: .*blocks/);
    await eventually(async () => {
      const tools = await chatTools(window);
      assert.ok(tools.includes('files__write_file') && !tools.includes('files__read_text_file'));
    });
  });

  it('does the same from the palette', async () => {
    await window.palette('Patchbay: Allow Tool');
    await window.pick('files');
    await window.pick('read_text_file');
    assert.match(await callInChat(window, 'files__read_text_file', { path: note }), /read through the hub/);

    await window.palette('Patchbay: Disable Service');
    await window.pick('everything');
    await window.row('Services', 'everything').getByRole('checkbox', { checked: false }).waitFor();
    assert.match(await callText(client, 'everything__echo', { message: 'hi' }), /^refused: .*disabled/);
  });

  it('keeps both sides of a conflict unless told to replace, and reports a broken file with its line', async () => {
    editor.write('.gemini/settings.json', { mcpServers: { everything: { command: 'another-everything' } } });
    editor.write('.codex/config.toml', '[mcp_servers.a]\ncommand = "a"\n[[broken\n');
    await window.palette('Patchbay: Import MCP Servers');
    await window.notification(/config\.toml.*line 3|line 3.*config\.toml/).waitFor();
    await window.pick('unwanted');
    await window.confirmPicks();
    await window.pick('Keep Both');
    await window.notification('Imported 1 server').waitFor();
    const commands = (await hub.call('service.list', {})).map(({ connection }) => connection.command);
    assert.deepEqual(commands.sort(), [process.execPath, process.execPath, 'another-everything'].sort());
  });

  it('follows a folder that is added to the workspace, on the same endpoint', async () => {
    const second = editor.project('warehouse');
    await hub.call('service.add', {
      slug: 'stock',
      scopes: [second],
      connection: { transport: 'stdio', ...realServer('filesystem', second) },
    });
    assert.ok(!(await toolNames(client)).includes('stock__write_file'));
    await window.evaluate((vscode, path) => {
      vscode.workspace.updateWorkspaceFolders(1, 0, { uri: vscode.Uri.file(path) });
    }, second);
    await eventually(async () => assert.ok((await toolNames(client)).includes('stock__write_file')));
  });

  it('opens its walkthrough the first time, also where the editor has no start page', async () => {
    await window.palette('Patchbay: Get Started');
    await window.page.getByText('Decide what agents may do').first().waitFor();
    await window.webview('svg text');
    await window.screenshot('walkthrough');
  });
});
