import assert from 'node:assert/strict';
import { once } from 'node:events';
import { request as httpRequest } from 'node:http';
import { Writable } from 'node:stream';
import { Backlog } from '../../src/endpoint/backlog';
import { LIMITS } from '../../src/model/limits';
import { connectAgent, openSession, restCall, rpc, sendModern } from '../support/agents';
import { eventually } from '../support/eventually';
import { cleanUp, startHub } from '../support/hub';
import { isRunning } from '../support/mock';

describe('what an agent can make the hub hold', () => {
  afterEach(cleanUp);

  it('does not include oversized capabilities, in either era', async () => {
    const hub = await startHub();
    const agent = await hub.addAgent();
    const capabilities = { sampling: { padding: 'x'.repeat(100_000) } };
    assert.match((await openSession(hub, agent, { capabilities })).opened.text, /capabilities may take at most/);
    assert.match((await sendModern(hub, agent, 'tools/list', {}, { capabilities })).text, /may take at most/);
    assert.equal((await hub.call('hub.status', {})).sessions, 0);
  });

  it('does not include a root that no file system could hold', async () => {
    const hub = await startHub();
    const { opened } = await openSession(hub, await hub.addAgent(), { rootUri: `file://${'/a'.repeat(20_000)}` });
    assert.equal(opened.status, 200);
    assert.deepEqual(
      (await hub.call('session.list', {})).map(({ roots }) => roots),
      [[]],
    );
  });

  it('does not include an oversized subscription', async () => {
    const hub = await startHub();
    await hub.addMock('mock');
    const agent = await connectAgent(hub, await hub.addAgent());
    await assert.rejects(agent.listen(`mock://items/${'x'.repeat(100_000)}`), /at most/);
  });

  it('is bounded for large requests that wait, while small ones go on', async () => {
    const hub = await startHub();
    await hub.addMock('mock', {}, { toolRules: { counter: 'ask' } });
    const agent = await hub.addAgent();
    const { post } = await openSession(hub, agent);
    await hub.call('approval.watch', {});
    const padding = 'x'.repeat(LIMITS.messageBytes - 1024);
    const large = rpc('tools/call', { name: 'mock__counter', padding });
    const waiting: Promise<unknown>[] = [];
    for (let count = 0; count < 4; count++) {
      waiting.push(post(large));
      await once(hub.events, 'approvalAsked');
    }

    const text = 'x'.repeat(1_000_000);
    assert.match(
      (await post(rpc('tools/call', { name: 'mock__echo', arguments: { text } }))).text.slice(0, 300),
      /large requests/,
    );
    assert.equal((await restCall(hub, agent, { tool: 'mock.echo', params: { text } })).status, 503);
    assert.deepEqual(
      (await hub.audited()).map(({ server, tool, outcome }) => [server, tool, outcome]),
      Array.from({ length: 2 }, () => ['mock', 'echo', 'limited']),
    );
    assert.equal((await restCall(hub, agent, { tool: 'mock.echo' })).status, 200);
    for (const { id } of await hub.call('approval.list', {})) await hub.call('approval.answer', { id, answer: 'deny' });
    await Promise.all(waiting);
    assert.equal((await restCall(hub, agent, { tool: 'mock.echo', params: { text } })).status, 200);
  });

  it('is bounded for small messages that it does not read', () => {
    const backlog = new Backlog();
    const [stalled, reading] = [
      new Writable({ write() {} }),
      new Writable({ write: (_chunk, _encoding, done) => done() }),
    ];
    for (let count = 0; count < 400_000 && !stalled.destroyed; count++) {
      for (const stream of [stalled, reading]) {
        stream.write('{}');
        backlog.note(stream, '{}');
      }
    }
    assert.deepEqual([stalled.destroyed, reading.destroyed], [true, false]);
  });

  it('leaves room for the sessions of other agents', async () => {
    const hub = await startHub();
    const [greedy, modest] = [await hub.addAgent('greedy'), await hub.addAgent('modest')];
    const params = { protocolVersion: '2025-11-25' };
    for (let count = 0; count < LIMITS.sessions; count++) {
      hub.hub.parts.endpoint.conversations.begin(crypto.randomUUID(), { agentId: greedy.id, claims: {} }, params);
    }
    assert.equal((await openSession(hub, modest)).opened.status, 200);
    assert.equal((await openSession(hub, greedy)).opened.status, 429);
  });

  it('does not include a call whose agent went away in the middle of a question', async () => {
    const hub = await startHub();
    await hub.addMock('mock');
    const agent = await hub.addAgent();
    const { headers } = await openSession(hub, agent, { capabilities: { elicitation: {} } });
    const question = { method: 'elicitation/create', params: { message: '?', requestedSchema: { type: 'object' } } };
    const request = httpRequest(`${hub.origin}/mcp`, {
      method: 'POST',
      headers: { ...headers, authorization: `Bearer ${agent.token}`, 'content-type': 'application/json' },
    });
    request.end(JSON.stringify(rpc('tools/call', { name: 'mock__ask', arguments: question })));
    const [response] = await once(request, 'response');
    await once(response, 'data');
    response.destroy();
    await eventually(
      async () =>
        assert.deepEqual(
          (await hub.audited()).map(({ outcome }) => outcome),
          ['cancelled'],
        ),
      5000,
    );
    assert.equal(hub.hub.agentsConnected, false);
  });

  it('does not include its processes once it has left, though the user has looked at its tools', async () => {
    const hub = await startHub();
    await hub.addMock('mock');
    const agent = await connectAgent(hub, await hub.addAgent());
    const { pid } = await agent.data('mock__whoami');
    await hub.call('agent.cost', { agent: 'tester' });
    await hub.call('tool.grid', {});
    await agent.transport.terminateSession();
    await eventually(() => assert.ok(!isRunning(pid)), 5000);
  });
});
