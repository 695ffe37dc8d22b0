import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { eventually } from '../support/eventually';
import { isRunning, mockStdio } from '../support/mock';
import { attachToHub, callText, connectClient, copyEntry, toolNames } from './support/agents';
import { freePort, useEditor, type Editor } from './support/editor';
import type { Workbench } from './support/workbench';

describe('one hub for every window', () => {
  let editor: Editor, shop: Workbench, blog: Workbench, client, stranger, registryFile, lastHub;

  /** Attaches only for one call, so that this process never stands in for a window that closes. */
  async function ask(method, input = {}) {
    const hub = await attachToHub(editor);
    return hub.call(method, input).finally(() => hub.close());
  }

  after(async () => (lastHub = await ask('hub.status')));
  useEditor({ variables: { PATCHBAY_PORT: undefined } }, async (started) => {
    editor = started;
    const port = await freePort();
    await once((stranger = editor.own(createServer().listen(port, '127.0.0.1'))), 'listening');
    const service = (slug) => ({
      id: slug,
      slug,
      scopes: [editor.project(slug)],
      connection: mockStdio({ name: slug }),
    });
    registryFile = editor.write('.patchbay/registry.json', {
      version: 1,
      settings: { port },
      services: [service('shop'), service('blog')],
    });
    shop = await editor.openWindow(join(editor.home, 'shop'));
  });
  // A hub in the background outlives the editor, whose window would start another for as long as it is open.
  after(() => lastHub?.host === 'background' && isRunning(lastHub.pid) && process.kill(lastHub.pid));

  it('says that another program holds the port, and moves with one click', async () => {
    await shop.status.getByText('no port').waitFor();
    await shop.answerNotification(String(stranger.address().port), 'Move to a Free Port');
    await shop.notification('now listens on port').waitFor();
    await shop.status.getByText('no port').waitFor({ state: 'detached' });
  });

  it('marks the hosting window, and shows each window its own services', async () => {
    blog = await editor.openWindow(join(editor.home, 'blog'));
    assert.match(await shop.status.innerText(), /Patchbay \(host\)/);
    assert.doesNotMatch(await blog.status.innerText(), /host/);
    for (const [window, own] of [
      [shop, 'shop'],
      [blog, 'blog'],
    ] as const) {
      await window.showOnly('Services');
      await window.row('Services', own).waitFor();
      const labels = await window.view('Services').locator('.label-name').allTextContents();
      assert.deepEqual(labels, ['This Workspace', own, 'Other Projects']);
    }
    client = editor.own(await connectClient(await copyEntry(blog)));
    assert.ok((await toolNames(client)).every((name) => name.startsWith('blog__')));
  });

  it('offers the hosting window to run in the background when an outside agent uses a server', async () => {
    assert.equal(await callText(client, 'blog__echo', { text: 'hi' }), 'hi');
    await shop.notification('Run Patchbay in the Background').waitFor();
    assert.equal(await blog.notification('Background').count(), 0);
  });

  it("asks for approval in the window of the caller's project", async () => {
    await ask('tool.setRule', { service: 'blog', tools: ['counter'], rule: 'ask' });
    const call = callText(client, 'blog__counter');
    await blog.notification('blog.counter in blog').waitFor();
    assert.equal(await shop.notification('blog.counter').count(), 0);
    await blog.answerNotification('blog.counter in blog', 'Allow Once');
    assert.deepEqual(JSON.parse(await call), { count: 1 });
  });

  it("keeps an agent's session while the hosting window closes", async () => {
    const { sessionId } = client.transport;
    const whoami = () => callText(client, 'blog__whoami');
    const before = JSON.parse(await whoami());
    const closed = shop.close();
    const after = await eventually(async () => {
      const answer = JSON.parse(await whoami());
      assert.notEqual(answer.pid, before.pid);
      return answer;
    }, 60_000);
    await closed;

    assert.equal(after.cwd, join(editor.home, 'blog'));
    assert.equal(client.transport.sessionId, sessionId);
    assert.ok(!isRunning(before.pid));
    await blog.status.getByText('(host)').waitFor();
  });

  it('reports a broken edit of registry.json with its line, and keeps serving', async () => {
    const good = readFileSync(registryFile, 'utf8');
    writeFileSync(registryFile, good.replace('"version": 1,', '"version": 1,,'));
    await blog.answerNotification(/line 3/, 'Open File');
    await eventually(async () => {
      assert.equal(await blog.evaluate((vscode) => vscode.window.activeTextEditor?.selection.start.line), 2);
    });
    assert.equal(await callText(client, 'blog__echo', { text: 'still here' }), 'still here');
    writeFileSync(registryFile, good);
    await blog.status.locator('.codicon-plug').waitFor();
  });

  it('moves the hub to a process of its own, and says why when that has to be restarted', async () => {
    await blog.evaluate((vscode) =>
      vscode.workspace.getConfiguration('patchbay').update('runInBackground', true, true),
    );
    // A hub moves only while no server is in use.
    await ask('service.update', { service: 'blog', changes: { enabled: false } });
    const { pid } = await eventually(async () => {
      const status = await ask('hub.status');
      assert.equal(status.host, 'background');
      return status;
    });
    await blog.ready();
    await blog.status.getByText('(host)').waitFor({ state: 'detached' });

    process.kill(pid, 'SIGKILL');
    await blog.notification(new RegExp(`was restarted.*process ${pid}`)).waitFor();
  });
});

describe('a window whose hub cannot start', () => {
  let window: Workbench, obstacle;

  useEditor({}, async (editor) => {
    obstacle = editor.write('.patchbay', 'A file, where the state folder should be.');
    window = await editor.openWindow(editor.project('shop'));
  });

  it('says why, in the doctor too, and starts it once the cause is gone', async () => {
    await window.notification('The hub cannot start').waitFor();
    await window.palette('Patchbay: Run Doctor');
    await eventually(async () => assert.match(await window.activeText(), /\[error\] +Hub: The hub cannot start/));

    await window.status.click();
    await window.pickRow('Try to Start the Hub Again').waitFor();
    rmSync(obstacle);
    await window.pick('Try to Start the Hub Again');
    await window.status.getByText('(host)').waitFor();
  });
});

describe('an untrusted workspace', () => {
  let editor: Editor, window: Workbench;
  const folders = () => JSON.parse(readFileSync(join(editor.stateHome, 'registry.json'), 'utf8')).workspaces[0].folders;

  useEditor({ workspaceTrust: true }, async (started) => {
    editor = started;
    editor.write('cloned/.mcp.json', { mcpServers: { planted: { command: 'never-run' } } });
    editor.write('.cursor/mcp.json', { mcpServers: { mine: { command: 'mine' } } });
    window = await editor.openWindow(editor.project('cloned'));
  });

  it('has no roots, and its files are not scanned', async () => {
    await window.palette('Patchbay: Import MCP Servers');
    await window.pickRow('mine').waitFor();
    assert.equal(await window.pickRow('planted').count(), 0);
    assert.deepEqual(folders(), []);
  });

  it('gets both once it is trusted', async () => {
    await window.execute('workbench.trust.manage');
    await window.page
      .getByRole('button', { name: /^Trust\b/ })
      .first()
      .click();
    await eventually(() => assert.deepEqual(folders(), [editor.project('cloned')]), 60_000);
    await window.palette('Patchbay: Import MCP Servers');
    await window.pickRow('planted').waitFor();
  });
});
