import assert from 'node:assert/strict';
import { eventually } from '../support/eventually';
import { mockStdio } from '../support/mock';
import { startOAuthMock } from '../support/oauth-mock';
import { attachToHub, callText, connectAgent } from './support/agents';
import { useEditor, type Editor } from './support/editor';
import type { Workbench } from './support/workbench';

describe('credentials in the editor', () => {
  let editor: Editor, window: Workbench, hub, client;
  const row = (label) => window.row('Services', label);

  useEditor({}, async (started) => {
    editor = started;
    window = await editor.openWindow(editor.project('shop'));
    hub = await attachToHub(editor);
    client = editor.own(await connectAgent(hub, 'script'));
    await window.showOnly('Services');
  });

  /** Runs `start`, and gives the address that the authorization server then gets from the browser. */
  async function authorizationRequest({ authority }, start: () => Promise<unknown>) {
    const [page] = await Promise.all([editor.context.waitForEvent('page'), start()]);
    await page.waitForURL(/\/authorize\?/, { waitUntil: 'commit' });
    return {
      page,
      address: authority.origin + authority.requests.findLast(({ url }) => url.startsWith('/authorize?')).url,
    };
  }

  it("signs in at a page on the remote machine's loopback, with the answer coming back through the editor", async () => {
    const oauth = editor.own(await startOAuthMock());
    await hub.call('service.add', { slug: 'guarded', connection: { transport: 'http', url: oauth.url } });
    await window.expand(row('guarded'));
    const { page, address } = await authorizationRequest(oauth, () => row('Sign in').click());
    const callback = oauth.consent(address);
    assert.equal(callback.host, editor.authority);
    await page.goto(callback.href);
    await row('work').waitFor();
    await page.close();
    assert.equal(await callText(client, 'guarded__work'), 'done');

    await window.palette('Patchbay: Sign Out');
    await window.pick('guarded');
    await eventually(async () => assert.match(await callText(client, 'guarded__work'), /^refused: .*sign/i));
  });

  it('completes a sign-in from a pasted address', async () => {
    const oauth = editor.own(await startOAuthMock());
    await hub.call('service.add', { slug: 'pasted', connection: { transport: 'http', url: oauth.url } });
    await window.palette('Patchbay: Sign In');
    const { page, address } = await authorizationRequest(oauth, () => window.pick('pasted'));
    await page.close();
    await window.palette('Patchbay: Complete Sign-In with an Address...');
    await window.answer('paste the address', oauth.consent(address).href);
    await eventually(async () => assert.equal(await callText(client, 'pasted__work'), 'done'));
  });

  it('stores a secret that a service refers to, and says who uses it before removing it', async () => {
    await hub.call('service.add', { slug: 'keyed', connection: mockStdio({}, { env: { KEY: '${vault:shared}' } }) });
    await window.palette('Patchbay: Set Secret...');
    await window.answer('Its name', 'two words');
    await window.quickInput.getByText('no spaces').waitFor();
    await window.answer('no spaces', 'shared');
    await window.answer('Value of shared', 'a-value-for-the-vault');
    await eventually(async () => assert.match(await callText(client, 'keyed__whoami'), /"KEY"/));

    await window.palette('Patchbay: Remove Secret...');
    await window.pick('shared');
    await window.dialog.getByText('Used by keyed').waitFor();
    await window.choose('Remove');
    await row('keyed').getByText('needs a value').waitFor();
  });

  it("refuses NAME=value as a variable's name, which would put the value in registry.json", async () => {
    await hub.call('service.add', { slug: 'bare', connection: mockStdio() });
    await window.contextMenu(row('bare'), 'Set Credential...');
    await window.answer('The name of the environment variable', 'API_KEY=a-pasted-secret');
    await window.quickInput.getByText('only the name').waitFor();
  });
});
