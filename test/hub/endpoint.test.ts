import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { SSEClientTransport } from '@modelcontextprotocol/sdk/client/sse.js';
import { Client as HttpClient } from 'undici';
import { LIMITS } from '../../src/model/limits';
import { connectAgent, initialize, openSession, rpc, send, sendModern } from '../support/agents';
import { afterTest, cleanUp, startHub } from '../support/hub';
import { Journal, startMockRemote } from '../support/mock';

describe('the endpoint', () => {
  afterEach(cleanUp);

  it('serves stdio, Streamable HTTP and SSE services as service__tool', async () => {
    const hub = await startHub();
    await hub.addMock('local', { tools: ['echo'] });
    for (const transport of ['http', 'sse']) {
      const remote = await startMockRemote({ transport, tools: ['echo'] });
      afterTest(() => remote.close());
      await hub.call('service.add', { slug: transport, connection: remote.connection });
    }
    const agent = await connectAgent(hub, await hub.addAgent());

    const { tools } = await agent.request('tools/list');
    assert.deepEqual(
      tools.map(({ name }) => name),
      ['local__echo', 'http__echo', 'sse__echo'],
    );
    assert.match(tools[1].description, /^\[http\]/);
    for (const { name } of tools) assert.equal(await agent.text(name, { text: name }), name);
    assert.equal(agent.client.getServerVersion().name, 'patchbay');
  });

  it('runs a session from initialize to DELETE', async () => {
    const hub = await startHub();
    const { token } = await hub.addAgent();
    const { headers, post } = await openSession(hub, { token });

    assert.equal((await post({ jsonrpc: '2.0', method: 'notifications/initialized' })).status, 202);
    assert.deepEqual((await post(rpc('ping', {}, 'a'))).json, { jsonrpc: '2.0', id: 'a', result: {} });
    assert.equal((await post(rpc('no/such'))).json.error.code, -32601);
    assert.equal((await send(hub, '/mcp', { token, body: rpc('ping') })).status, 400);
    assert.equal((await send(hub, '/mcp', { method: 'DELETE', token, headers })).status, 200);
    assert.equal((await post(rpc('ping'))).status, 404);
  });

  it('speaks the revision that a client asks for, or else its newest', async () => {
    const hub = await startHub();
    const agent = await hub.addAgent();
    const answerTo = async (protocolVersion) =>
      (await openSession(hub, agent, { protocolVersion })).opened.json.result.protocolVersion;
    for (const version of ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25']) {
      assert.equal(await answerTo(version), version);
    }
    assert.equal(await answerTo('2023-01-01'), '2025-11-25');
  });

  it('serves clients of the HTTP+SSE transport', async () => {
    const hub = await startHub();
    await hub.addMock('mock');
    const headers = { authorization: `Bearer ${(await hub.addAgent()).token}` };
    const client = new Client({ name: 'old', version: '1' });
    await client.connect(new SSEClientTransport(new URL('/sse', hub.origin), { requestInit: { headers } }));
    afterTest(() => client.close());
    const { content } = await client.callTool({ name: 'mock__echo', arguments: { text: 'hi' } });
    assert.deepEqual(content, [{ type: 'text', text: 'hi' }]);
  });

  it('refuses batches, broken JSON and input past the limits', async () => {
    const hub = await startHub();
    const { token } = await hub.addAgent();
    const refusal = async (body, headers?) => {
      const { status, json } = await send(hub, '/mcp', { token, body, headers });
      return [status, json.error.code];
    };
    assert.deepEqual(await refusal([initialize()]), [400, -32600]);
    assert.deepEqual(await refusal({ id: 1, method: 'ping' }), [400, -32600]);
    assert.deepEqual(await refusal('{"jsonrpc":'), [400, -32700]);
    assert.deepEqual(await refusal('['.repeat(300) + ']'.repeat(300)), [400, -32700]);
    assert.equal((await refusal('{}', { 'content-type': 'text/plain' }))[0], 415);
    assert.equal((await refusal('', { 'content-length': LIMITS.messageBytes + 1 }))[0], 413);
  });

  it('refuses no token, a wrong token, a foreign Host and a foreign Origin on every route', async () => {
    const hub = await startHub();
    const journal = new Journal();
    await hub.addMock('mock', { journal });
    const { id, token } = await hub.addAgent();
    const rest = `/api/v1/agent-callbacks/${id}/tools`;

    for (const path of ['/mcp', '/sse', '/w/any/mcp', '/s/mock/mcp', rest, `${rest}/invoke`]) {
      for (const method of ['GET', 'POST', 'DELETE']) {
        const missing = await send(hub, path, { method });
        assert.equal(missing.status, 401);
        assert.match(missing.text, /patchbay agent add/);
        assert.equal((await send(hub, path, { method, token: 'pb_wrong' })).status, 401);
        for (const headers of [
          { host: 'evil.example' },
          { host: 'localhost.evil.example' },
          { origin: 'https://evil.example' },
          { origin: 'null' },
        ]) {
          assert.equal((await send(hub, path, { method, token, headers })).status, 403);
        }
      }
    }
    assert.deepEqual(journal.starts(), []);
  });

  it('judges each request on a kept connection by its own token, as that stands now', async () => {
    const hub = await startHub();
    const { id, token } = await hub.addAgent();
    const connection = new HttpClient(hub.origin);
    afterTest(() => connection.close());
    const status = async (bearer?: string) => {
      const headers = bearer ? { authorization: `Bearer ${bearer}` } : {};
      const path = `/api/v1/agent-callbacks/${id}/tools`;
      const { statusCode, body } = await connection.request({ method: 'GET', path, headers });
      await body.dump();
      return statusCode;
    };
    assert.deepEqual(
      [await status(token), await status('pb_wrong'), await status(token), await status(), await status(token)],
      [200, 401, 200, 401, 200],
    );
    await hub.call('agent.rotate', { agent: id });
    assert.equal(await status(token), 401);
  });

  it('keeps a session from every agent but its own', async () => {
    const hub = await startHub();
    const { headers } = await openSession(hub, await hub.addAgent('first'));
    const { token } = await hub.addAgent('second');
    assert.equal((await send(hub, '/mcp', { token, headers, body: rpc('ping') })).status, 404);
  });

  it('checks the headers that mirror a modern request', async () => {
    const hub = await startHub();
    const inputSchema = { type: 'object', properties: { region: { type: 'string', 'x-mcp-header': 'Region' } } };
    await hub.addMock('mock', { tools: [{ name: 'deploy', inputSchema }] });
    const agent = await hub.addAgent();
    const outcome = async (headers) => {
      const params = { name: 'mock__deploy', arguments: { region: 'süd' } };
      const { status, json } = await sendModern(hub, agent, 'tools/call', params, { headers });
      return [status, json.error?.code];
    };
    const region = { 'mcp-param-region': `=?base64?${Buffer.from('süd').toString('base64')}?=` };

    assert.deepEqual(await outcome(region), [200, undefined]);
    for (const wrong of [
      {},
      { 'mcp-param-region': 'north' },
      { ...region, 'mcp-name': 'other' },
      { ...region, 'mcp-method': 'ping' },
    ]) {
      assert.deepEqual(await outcome(wrong), [400, -32020]);
    }
  });

  it('refuses a session past the limit, and says what to do', async () => {
    const hub = await startHub();
    const agent = await hub.addAgent();
    const { conversations } = hub.hub.parts.endpoint;
    for (let count = 0; count < LIMITS.sessions; count++) {
      conversations.modern(`${count}`, { agentId: agent.id, claims: {} });
    }
    const { opened } = await openSession(hub, agent);
    assert.equal(opened.status, 429);
    assert.match(opened.text, /at most 2000 open MCP sessions/);
  });
});
