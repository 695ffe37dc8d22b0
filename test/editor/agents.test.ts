import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually';
import { mockStdio, MOCK_SERVER } from '../support/mock';
import { attachToHub, callText, connectAgent } from './support/agents';
import { useEditor, type Editor } from './support/editor';
import { THEMES, type Workbench } from './support/workbench';

describe('agents in the editor', () => {
  let editor: Editor, window: Workbench, hub, client, cursorConfig;
  const row = (label) => window.row('Agents', label);
  const echo = () => callText(client, 'mock__echo', { text: 'hi' });
  const original = `{\n  // Mine.\n  "mcpServers": ${JSON.stringify({ notes: { command: process.execPath, args: [MOCK_SERVER, '{"name":"notes"}'] } })}\n}\n`;

  useEditor({}, async (started) => {
    editor = started;
    cursorConfig = editor.write('.cursor/mcp.json', original);
    window = await editor.openWindow(editor.project('shop'));
    hub = await attachToHub(editor);
    await hub.call('service.add', { slug: 'mock', connection: mockStdio() });
    client = editor.own(await connectAgent(hub, 'script'));
    await window.showOnly('Agents');
  });

  const openConfig = () =>
    window.evaluate(
      (vscode, file) => vscode.window.showTextDocument(vscode.Uri.file(file)).then(() => {}),
      cursorConfig,
    );

  it("shows an agent's sessions, its cost in both modes and what it sees", async () => {
    assert.equal(await echo(), 'hi');
    await window.expand(row('script'));
    await row('No folder').waitFor();
    await row('Tools')
      .getByText(/~\d+ tokens, ~\d+ with search/)
      .waitFor();
    await window.expand(row('Tools'));
    await row('mock__echo').waitFor();
    await row('Tools').locator('.monaco-tl-twistie').click();
  });

  it("imports from the lens in an AI tool's config", async () => {
    await openConfig();
    await window.page.locator('.codelens-decoration').getByText('Import into Patchbay').click();
    await window.confirmPicks();
    await window.notification('Imported 1 server').waitFor();
    await window.page.locator('.codelens-decoration').waitFor({ state: 'hidden' });
  });

  it('previews Connect in the diff editor, and writes nothing until it is confirmed', async () => {
    await window.contextMenu(row('Cursor'), 'Connect an AI Tool...');
    await window.page.locator('.monaco-diff-editor').getByText('"hub"').waitFor();
    await window.pickRow('Switch off the entries that Patchbay now serves').getByText('notes').waitFor();
    await window.screenshot('connect');
    assert.equal(readFileSync(cursorConfig, 'utf8'), original);

    await window.pick('Switch off the entries that Patchbay now serves');
    await window.quickInput.getByText('they bypass policy').waitFor();
    await window.pick('Connect');
    await window.notification('Cursor is connected').waitFor();
    assert.match(readFileSync(cursorConfig, 'utf8'), /\/\/ Mine\.[^]*"hub"/);
  });

  it('shows an entry that is served twice, in the view and in its file, with a quick fix', async () => {
    await window.expand(row('Cursor'));
    await row('notes bypasses Patchbay').click();
    await window.page.locator('.squiggly-warning').first().waitFor();
    await window.showOnly('Services', 'Agents');
    await window.expand(window.row('Services', 'notes'));
    for (const theme of Object.keys(THEMES).reverse() as (keyof typeof THEMES)[]) {
      await window.setTheme(theme);
      await window.screenshot(`agents ${theme}`);
    }
    await window.showOnly('Agents');
    await window.execute('workbench.action.focusActiveEditorGroup');
    await window.evaluate((vscode) => {
      const active = vscode.window.activeTextEditor!;
      const { start } = vscode.languages
        .getDiagnostics(active.document.uri)
        .find((d) => d.code === 'served-twice')!.range;
      active.selection = new vscode.Selection(start, start);
    });
    await window.execute('editor.action.codeAction', { kind: 'quickfix', apply: 'first' });
    await window.page.locator('.squiggly-warning').first().waitFor({ state: 'detached' });
    await window.execute('workbench.action.files.revert');
  });

  it('restores the file on Disconnect', async () => {
    await window.contextMenu(row('Cursor'), 'Disconnect an AI Tool...');
    await window.pick('Disconnect');
    await eventually(() => assert.equal(readFileSync(cursorConfig, 'utf8'), original));
  });

  it('stops one agent, and all of them', async () => {
    await window.contextMenu(row('script'), 'Stop Agent');
    await row('script').getByText('stopped').waitFor();
    assert.match(await echo(), /^refused: .*stopped/);
    await window.contextMenu(row('script'), 'Resume Agent');
    await eventually(async () => assert.equal(await echo(), 'hi'));

    await window.palette('Patchbay: Stop All Agents');
    await window.status.getByText('stopped').waitFor();
    assert.match(await echo(), /^refused: .*stopped/);
    await window.status.click();
    await window.pick('Resume All Agents');
    await eventually(async () => assert.equal(await echo(), 'hi'));
  });

  it('asks before a call, with its arguments one click away', async () => {
    await hub.call('tool.setRule', { service: 'mock', tools: ['echo'], rule: 'ask' });
    const question = 'Allow script to call mock.echo?';
    const allowed = echo();
    await window.status.getByText('1 to approve').waitFor();
    await window.answerNotification(question, 'Arguments');
    await eventually(async () => assert.deepEqual(JSON.parse(await window.activeText()), { text: 'hi' }));
    await window.screenshot('approval');
    await window.answerNotification(question, 'Allow Once');
    assert.equal(await allowed, 'hi');

    await window.status.getByText('1 to approve').waitFor({ state: 'detached' });
    const denied = echo();
    await window.status.getByText('1 to approve').click();
    await window.pick('Approve 1 Waiting Call');
    await window.pick('Deny');
    assert.match(await denied, /^refused/);
    await hub.call('tool.setRule', { service: 'mock', tools: ['echo'], rule: 'allow' });
  });

  it('makes an agent, and sets its mode, pinned tools and limits', async () => {
    const policy = async () => (await hub.call('agent.list', {})).find(({ id }) => id === 'nightly');
    await window.palette('Patchbay: Add Agent...');
    await window.answer('A name for the script', 'nightly');
    await window.answer('What may nightly call?', 'mock.echo, mock.who*');
    await window.contextMenu(row('nightly'), 'Set Agent Mode...');
    await window.pick('Search');
    await row('nightly').getByText('search mode').waitFor();
    await window.contextMenu(row('nightly'), 'Pin Tools for Search Mode...');
    await window.pick('mock.whoami');
    await window.confirmPicks();
    await window.contextMenu(row('nightly'), 'Set Agent Limits...');
    await window.answer('Calls per minute', '');
    await window.answer('Calls per day', '100');
    await eventually(async () => {
      const { allow, pinnedTools, callsPerMinute, callsPerDay } = await policy();
      assert.deepEqual(allow, ['mock.echo', 'mock.who*']);
      assert.deepEqual([pinnedTools, callsPerMinute, callsPerDay], [['mock.whoami'], undefined, 100]);
    });
  });

  it('runs the doctor, and exports services and the audit log', async () => {
    await window.palette('Patchbay: Run Doctor');
    await eventually(async () => assert.match(await window.activeText(), /\[ok\] .*mock/));

    await window.palette('Patchbay: Export Services...');
    await window.pick('Codex');
    await window.pick('Without Secrets');
    await eventually(async () => assert.match(await window.activeText(), /\[mcp_servers\.mock\]/));

    await window.palette('Patchbay: Export Audit Log...');
    await window.pick('CSV');
    await window.chooseFile(join(editor.home, 'patchbay-audit.csv'));
    await window.notification('Exported the audit log').waitFor();
    assert.match(readFileSync(join(editor.home, 'patchbay-audit.csv'), 'utf8'), /script,mock,.*echo/);
  });

  it('rotates a token, which locks out the old one', async () => {
    await window.contextMenu(row('script'), 'Rotate Token...');
    await window.choose('Rotate');
    await window.answerNotification('has a new token', 'Copy Token');
    await eventually(async () => assert.match(await window.clipboard(), /^pb_/));
    assert.match(await echo(), /^refused/);
  });
});
