import assert from 'node:assert/strict';
import { restCall } from '../support/agents';
import { eventually } from '../support/eventually';
import { afterTest, cleanUp, startHub } from '../support/hub';
import { mockStdio, startMockRemote } from '../support/mock';
import { startOAuthMock } from '../support/oauth-mock';

describe('credentials through the hub', () => {
  afterEach(cleanUp);

  async function signedInHub() {
    const mock = await startOAuthMock();
    afterTest(() => mock.close());
    const hub = await startHub();
    await hub.call('service.add', { slug: 'remote', connection: { transport: 'http', url: mock.url } });
    const state = async () => (await hub.call('service.get', { service: 'remote' })).health.state;
    await assert.rejects(hub.call('tool.call', { name: 'remote.work' }), { code: 'needs-sign-in' });
    assert.equal(await state(), 'needs-sign-in');

    const { login, authorizationUrl } = await hub.call('login.begin', { service: 'remote' });
    await fetch(mock.consent(authorizationUrl));
    await hub.call('login.wait', { login });
    const agents = [await hub.addAgent('first'), await hub.addAgent('second')];
    const call = (tool = 'work', index = 0) => restCall(hub, agents[index % 2], { tool: `remote.${tool}` });
    for (const index of [0, 1]) assert.equal((await call('work', index)).status, 200);
    return { mock, hub, call, state };
  }

  it('refreshes once for twenty calls of two agents, and keeps their connections', async () => {
    const { mock, call } = await signedInHub();
    const handshakes = mock.handshakes;
    mock.revokeAccessTokens();
    const replies = await Promise.all(Array.from({ length: 20 }, (_, index) => call('work', index)));
    assert.deepEqual(new Set(replies.map(({ status }) => status)), new Set([200]));
    assert.equal((await call()).status, 200);
    assert.deepEqual([mock.refreshes(), mock.toolCalls, mock.handshakes], [1, 23, handshakes]);
  });

  it('shows no token that a service echoes, to an agent or in its own records', async () => {
    const { mock, hub, call, state } = await signedInHub();
    const shown: unknown[] = [await call('complain'), await call('crash'), await call()];
    mock.refusesEveryToken = true;
    shown.push(await call());
    assert.equal(mock.refreshes(), 1);
    assert.equal(await state(), 'needs-sign-in');
    shown.push(await hub.audited(), await hub.call('traffic.recent', {}), await hub.call('service.list', {}));
    const everything = JSON.stringify([shown, await hub.call('service.log', { service: 'remote' })]);
    assert.match(everything, /Bad Bearer ••••/);
    for (const token of mock.issued) assert.ok(!everything.includes(token));
  });

  it('does not say that a call may have run when no token could be had for it', async () => {
    const { mock, call } = await signedInHub();
    mock.revokeAccessTokens();
    mock.outage = 503;
    const { text } = await call();
    assert.match(text, /Cannot get a token for remote/);
    assert.doesNotMatch(text, /outcome is unknown/);
    mock.outage = 0;
    assert.equal((await call()).status, 200);
  });

  it('needs a new sign-in after signing out', async () => {
    const { hub } = await signedInHub();
    await hub.call('login.forget', { service: 'remote' });
    assert.deepEqual(await hub.call('secret.list', {}), []);
    await assert.rejects(hub.call('tool.call', { name: 'remote.work' }), { code: 'needs-sign-in' });
  });

  it('does not claim to sign out of a service that has a token of its own', async () => {
    const hub = await startHub();
    const auth = { type: 'bearer', token: 'own-token' } as const;
    await hub.call('service.add', { slug: 'remote', connection: { transport: 'http', url: hub.origin, auth } });
    await assert.rejects(hub.call('login.forget', { service: 'remote' }), /token of its own/);
  });

  it('keeps no token that it got to try out a draft', async () => {
    const mock = await startOAuthMock();
    afterTest(() => mock.close());
    const hub = await startHub();
    const auth = { type: 'client-credentials', clientId: 'configured', clientSecret: 'configured-secret' } as const;
    const draft = { slug: 'draft', connection: { transport: 'http', url: mock.url, auth } } as const;
    assert.equal((await hub.call('service.probe', { draft })).tools.length, 3);
    assert.deepEqual(await hub.call('secret.list', {}), []);
  });

  it('keeps the old secret when an edit that replaces it is refused', async () => {
    const hub = await startHub();
    const withToken = (TOKEN) => mockStdio({}, { env: { TOKEN } });
    await hub.addMock('taken');
    await hub.call('service.add', { slug: 'local', connection: withToken('old-value') });
    const changes = { slug: 'taken', connection: withToken('new-value') };
    await assert.rejects(hub.call('service.update', { service: 'local', changes }), { code: 'conflict' });
    const { text } = await restCall(hub, await hub.addAgent(), { tool: 'local.whoami' });
    assert.equal(JSON.parse(text).result.structuredContent.env.TOKEN, 'old-value');
  });

  it('gives a rotated vault entry to every service that uses it', async () => {
    const mock = await startMockRemote();
    afterTest(() => mock.close());
    const hub = await startHub();
    const reference = '${vault:shared}';
    await hub.call('service.add', {
      slug: 'remote',
      connection: { ...mock.connection, auth: { type: 'bearer', token: reference } },
    });
    await hub.call('service.add', { slug: 'local', connection: mockStdio({}, { env: { TOKEN: reference } }) });
    const agent = await hub.addAgent();
    const whoami = async (slug) =>
      JSON.parse((await restCall(hub, agent, { tool: `${slug}.whoami` })).text).result.structuredContent;
    for (const value of ['first-value', 'second-value']) {
      await hub.call('secret.set', { name: 'shared', value });
      assert.equal((await whoami('remote')).headers.authorization, `Bearer ${value}`);
      assert.equal((await whoami('local')).env.TOKEN, value);
    }
  });

  it('stops only the services that need the vault while its key is out of reach, and doctor says why', async () => {
    const first = await startHub();
    await first.addMock('plain');
    await first.call('service.add', { slug: 'keyed', connection: mockStdio({}, { env: { TOKEN: 'kept-value' } }) });
    await first.close();
    const key = process.env.PATCHBAY_VAULT_KEY;
    afterTest(() => (process.env.PATCHBAY_VAULT_KEY = key));
    process.env.PATCHBAY_VAULT_KEY = 'another key';

    const hub = await startHub({ home: first.home });
    const vaultCheck = async () => (await hub.call('hub.doctor', {})).find(({ name }) => name === 'Vault')!;
    await hub.call('tool.call', { name: 'plain.whoami' });
    await assert.rejects(hub.call('tool.call', { name: 'keyed.whoami' }), /PATCHBAY_VAULT_KEY.*No secret was lost/);
    assert.equal((await vaultCheck()).status, 'failed');

    process.env.PATCHBAY_VAULT_KEY = key;
    assert.match((await vaultCheck()).detail, /Its key is in the variable PATCHBAY_VAULT_KEY/);
    await eventually(() => hub.call('tool.call', { name: 'keyed.whoami' }));
  });
});
