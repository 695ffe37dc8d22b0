import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { initialize, openSession, rpc, send } from '../support/agents';
import { eventually } from '../support/eventually';
import { cleanUp, startHub } from '../support/hub';

/** A request whose head the hub has taken, and whose body is still to come. */
async function begin(origin: string, path: string, token: string, method = 'POST', more = {}) {
  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    expect: '100-continue',
    ...more,
  };
  const request = httpRequest(new URL(path, origin), { method, headers, agent: false }).on('error', () => {});
  await once(request, 'continue');
  return request;
}

describe('a connection that ends at a bad moment', () => {
  afterEach(cleanUp);

  it('leaves no session on an SSE stream that closed while initialize was arriving', async () => {
    const hub = await startHub();
    const { token } = await hub.addAgent();
    const [stream] = await once(
      httpRequest(`${hub.origin}/sse`, { headers: { authorization: `Bearer ${token}` } }).end(),
      'response',
    );
    const path = /data: (.*)/.exec(await once(stream, 'data').then(String))![1]!;
    const late = await begin(hub.origin, path, token);
    stream.destroy();
    await eventually(async () => assert.equal((await send(hub, path, { token, body: rpc('ping') })).status, 404));

    const [{ statusCode }] = await once(late.end(JSON.stringify(initialize())), 'response');
    assert.deepEqual([statusCode, hub.hub.agentsConnected], [404, false]);
  });

  it("leaves no stream open for a chat that went away before its window's token was known", async () => {
    const token = 'w'.repeat(32);
    const window = { workspace: { id: 'w', name: 'w', folders: [] }, variables: {}, chatToken: token };
    const first = await startHub();
    await first.call('window.announce', window);
    const { headers } = await openSession(first, { token });
    await first.close();

    const hub = await startHub({ home: first.home });
    (await begin(hub.origin, '/mcp', token, 'GET', headers)).destroy();
    const behindIt = await begin(hub.origin, '/mcp', token, 'POST', headers);
    await hub.call('window.announce', window);
    await once(behindIt.end(JSON.stringify(rpc('ping'))), 'response');
    assert.equal(hub.hub.agentsConnected, false);
  });

  it('is closed with the hub, though it came in on a port that the hub has left since', async () => {
    const hub = await startHub();
    const request = await begin(hub.origin, '/mcp', (await hub.addAgent()).token);
    const cut = new Promise((resolve) => request.on('close', resolve));
    await hub.call('hub.movePort', {});
    await hub.close();
    await cut;
    assert.equal(request.destroyed, true);
  });
});
