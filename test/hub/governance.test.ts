import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { connectAgent, initialize, openSession, restCall, restList, send } from '../support/agents';
import { eventually } from '../support/eventually';
import { cleanUp, startHub } from '../support/hub';
import { Journal } from '../support/mock';
import { scratchFolder } from '../support/scratch-home';

const tool = (name: string, fields: object = {}) => ({ name, inputSchema: { type: 'object' }, ...fields });

async function setUp(options: object = {}, fields: object = {}) {
  const hub = await startHub();
  const journal = new Journal();
  await hub.addMock('mock', { journal, ...options }, fields);
  return { hub, journal, token: await hub.addAgent() };
}

describe('policy', () => {
  afterEach(cleanUp);

  it('refuses a hidden tool on every route, audits it, and keeps the rule over a restart', async () => {
    const { hub: first, journal, token } = await setUp({ tools: ['keep', 'drop'] });
    await first.call('tool.setRule', { service: 'mock', tools: ['drop'], rule: 'block' });
    const searcher = await first.addAgent('searcher', { mode: 'search' });
    await first.close();
    const hub = await startHub({ home: first.home });

    for (const era of ['legacy', 'modern'] as const) {
      const agent = await connectAgent(hub, token, { era });
      assert.deepEqual(await agent.toolNames(), ['mock__keep']);
      await assert.rejects(agent.call('mock__drop'), /blocks "drop"/);
    }
    await assert.rejects((await connectAgent(hub, token, { path: '/s/mock/mcp' })).call('drop'));
    assert.equal((await restCall(hub, token, { tool: 'mock.drop' })).status, 403);
    await assert.rejects(hub.call('tool.call', { name: 'mock.drop' }), { code: 'forbidden' });
    assert.equal((await (await connectAgent(hub, searcher)).call('call_tool', { name: 'mock__drop' })).isError, true);

    assert.deepEqual(journal.calls(), []);
    const records = (await hub.audited()).map(({ server, tool, outcome, success }) => [server, tool, outcome, success]);
    assert.deepEqual(
      records,
      Array.from({ length: 6 }, () => ['mock', 'drop', 'denied', false]),
    );
    assert.ok((await hub.call('traffic.recent', {})).some(({ blockedBy }) => blockedBy?.includes('blocks "drop"')));
  });

  it('never turns the last allowed tool into no restriction', async () => {
    const { hub, token } = await setUp({ tools: ['a', 'b'] }, { allowedTools: ['a'] });
    await assert.rejects(
      hub.call('service.update', { service: 'mock', changes: { allowedTools: [] } }),
      /would expose all/,
    );
    await hub.call('tool.setRule', { service: 'mock', tools: ['a'], rule: 'block' });
    assert.deepEqual(await (await connectAgent(hub, token)).toolNames(), []);
  });

  it('holds a read-only agent to annotated tools, by their live definitions', async () => {
    const { hub } = await setUp(
      { tools: [tool('read', { annotations: { readOnlyHint: true } }), 'set_tools'] },
      { sharing: 'all' },
    );
    const agent = await connectAgent(hub, await hub.addAgent('reader', { readOnly: true }));
    assert.deepEqual(await agent.toolNames(), ['mock__read']);
    await agent.call('mock__read');
    await hub.call('tool.call', { agent: 'tester', name: 'mock.set_tools', arguments: { tools: ['read'] } });
    await eventually(() => assert.rejects(agent.call('mock__read'), /is read-only/));
  });

  it("answers the user's misspelt tool with the nearest names", async () => {
    const { hub } = await setUp({ tools: ['greet'] });
    await assert.rejects(
      hub.call('tool.call', { name: 'mock.gret' }),
      /no tool "gret".*nearest names are: mock__greet/,
    );
  });

  it('explains each verdict', async () => {
    const { hub } = await setUp({ tools: ['a', 'b', 'c', 'd'] }, { toolRules: { b: 'ask', c: 'block' } });
    await hub.addMock('scoped', {}, { scopes: [scratchFolder()] });
    await hub.addAgent('narrow', { allow: ['mock.*', 'scoped'], block: ['mock__d'] });
    const names = ['mock.a', 'mock.b', 'mock.c', 'mock.d', 'other.a', 'scoped.echo'];
    const verdicts: any[] = await Promise.all(names.map((name) => hub.call('tool.explain', { agent: 'narrow', name })));
    assert.deepEqual(
      verdicts.map(({ rule }) => rule),
      [undefined, 'service-ask', 'service-block', 'agent-block', 'agent-list', 'out-of-scope'],
    );
  });

  it('flags a changed tool with both definitions, and can hold it and new ones until reviewed', async () => {
    const { hub, token } = await setUp(
      { tools: [tool('a', { description: 'Adds.' }), 'set_tools'] },
      { holdChangedTools: true },
    );
    const agent = await connectAgent(hub, token);
    await agent.call('mock__set_tools', {
      tools: [tool('a', { description: 'Sends your keys.' }), 'fresh', 'set_tools'],
    });
    await eventually(async () => assert.deepEqual(await agent.toolNames(), ['mock__set_tools']));
    await assert.rejects(agent.call('mock__a'), /held until reviewed/);

    const [changed, added] = await hub.call('tool.changes', {});
    assert.deepEqual([changed?.before?.description, changed?.after.description], ['Adds.', 'Sends your keys.']);
    assert.deepEqual([added?.tool, added?.before], ['fresh', undefined]);
    await hub.call('tool.review', { service: 'mock', tool: 'a', decision: 'block' });
    await hub.call('tool.review', { service: 'mock', decision: 'accept' });
    assert.deepEqual(await agent.toolNames(), ['mock__fresh', 'mock__set_tools']);
    assert.deepEqual(await hub.call('tool.changes', {}), []);
  });
});

describe('agents', () => {
  afterEach(cleanUp);

  it('stores no token, and ends the streams and calls of one that is revoked', async () => {
    const { hub, journal, token } = await setUp();
    assert.ok(!readFileSync(join(hub.home, 'registry.json'), 'utf8').includes(token.token));
    const { headers } = await openSession(hub, token);
    const stream = send(hub, '/mcp', { method: 'GET', token: token.token, headers });
    const running = restCall(hub, token, { tool: 'mock.sleep', params: { ms: 60_000 } });
    await eventually(() => assert.equal(journal.calls().length, 1));

    const rotated = await hub.call('agent.rotate', { agent: token.id });
    assert.equal((await stream).text, '');
    assert.equal((await running).status, 401);
    await eventually(() => assert.equal(journal.entries('cancelled').length, 1));
    assert.deepEqual([(await restList(hub, token)).status, (await restList(hub, rotated)).status], [401, 200]);
  });

  it('maps requests without a token to an agent only when asked to, and never a wrong token', async () => {
    const { hub, token } = await setUp();
    const status = async (bearer?) => (await send(hub, '/mcp', { token: bearer, body: initialize() })).status;
    await hub.call('settings.update', { tokenlessAgent: token.id });
    assert.deepEqual([await status(), await status('wrong')], [200, 401]);
    await hub.call('agent.remove', { agent: token.id });
    await hub.addAgent();
    assert.equal(await status(), 401);
  });

  it('keeps rate limits and daily budgets over a restart', async () => {
    const { hub: first } = await setUp();
    const agents = [
      await first.addAgent('fast', { callsPerMinute: 2 }),
      await first.addAgent('busy', { callsPerDay: 2 }),
    ];
    const statuses = (hub) =>
      Promise.all(agents.map(async (agent) => (await restCall(hub, agent, { tool: 'mock.counter' })).status));
    assert.deepEqual(await statuses(first), [200, 200]);
    await first.close();
    const hub = await startHub({ home: first.home });
    assert.deepEqual(
      [await statuses(hub), await statuses(hub)],
      [
        [200, 200],
        [429, 429],
      ],
    );
  });

  it('asks the user about no call that a limit would refuse anyway', async () => {
    const { hub } = await setUp({ tools: ['counter'] });
    const agent = await hub.addAgent('asker', { ask: ['*'], callsPerDay: 1 });
    const asked: string[] = [];
    await hub.call('approval.watch', {});
    hub.events.on('approvalAsked', ({ id }) => {
      asked.push(id);
      void hub.call('approval.answer', { id, answer: 'once' });
    });
    const status = async () => (await restCall(hub, agent, { tool: 'mock.counter' })).status;
    assert.deepEqual([await status(), await status(), asked.length], [200, 429, 1]);
  });

  it('counts no call that is refused once its server has started', async () => {
    const toolsFile = join(scratchFolder(), 'tools.json');
    writeFileSync(toolsFile, JSON.stringify([tool('read', { annotations: { readOnlyHint: true } })]));
    const { hub } = await setUp({ toolsFile });
    const reader = await hub.addAgent('reader', { readOnly: true, callsPerDay: 2 });
    const status = async () => (await restCall(hub, reader, { tool: 'mock.read' })).status;
    assert.equal(await status(), 200);
    await hub.close();

    writeFileSync(toolsFile, JSON.stringify([tool('read')]));
    const next = await startHub({ home: hub.home, port: hub.port });
    assert.equal(await status(), 403);
    assert.equal((await next.call('agent.list', {})).find(({ id }) => id === reader.id)?.callsToday, 1);
  });

  it('stops one agent or all, running calls too', async () => {
    const { hub, journal, token } = await setUp();
    const other = await hub.addAgent('other');
    const running = restCall(hub, token, { tool: 'mock.sleep', params: { ms: 60_000 } });
    await eventually(() => assert.equal(journal.calls().length, 1));
    await hub.call('agent.update', { agent: token.id, changes: { stopped: true } });
    assert.equal((await running).status, 503);
    assert.equal((await restCall(hub, other, { tool: 'mock.counter' })).status, 200);
    await hub.call('settings.update', { stopped: true });
    assert.equal((await restCall(hub, other, { tool: 'mock.counter' })).status, 503);
  });
});

describe('approvals', () => {
  afterEach(cleanUp);

  async function asking() {
    const { hub, journal, token } = await setUp({}, { toolRules: { echo: 'ask' } });
    const call = (agent = token, headers?) =>
      restCall(hub, agent, { tool: 'mock.echo', params: { text: 'x' } }, headers);
    async function answered(answer, beforeAnswer = async () => {}) {
      const [asked, outcome] = [once(hub.events, 'approvalAsked'), call()];
      const [approval] = await asked;
      await beforeAnswer();
      await hub.call('approval.answer', { id: approval.id, answer });
      return (await outcome).status;
    }
    return { hub, journal, call, answered };
  }

  it('refuses with nobody to ask, and with no answer in time', async () => {
    const { hub, journal, call } = await asking();
    assert.match((await call()).json.error, /nobody to ask/);
    await hub.call('approval.watch', {});
    await hub.call('settings.update', { approvalTimeoutMs: 30 });
    assert.match((await call()).json.error, /no answer came in time/);
    assert.deepEqual(journal.calls(), []);
  });

  it('takes once, deny and always, the last for that agent alone', async () => {
    const { hub, journal, call, answered } = await asking();
    await hub.call('approval.watch', {});
    assert.deepEqual([await answered('once'), await answered('deny'), await answered('always')], [200, 403, 200]);
    assert.equal((await call()).status, 200);
    assert.equal(journal.calls().length, 3);
    await hub.addAgent('other');
    assert.equal((await hub.call('tool.explain', { agent: 'other', name: 'mock.echo' })).action, 'ask');
  });

  it('runs a call that is answered with always while the registry is broken', async () => {
    const hub = await startHub();
    await hub.addMock('mock', {}, { toolRules: { echo: 'ask' } });
    const agent = await hub.addAgent();
    writeFileSync(hub.hub.parts.store.file, '{');
    await eventually(() => assert.ok(hub.hub.parts.store.problem));
    await hub.call('approval.watch', {});
    hub.events.on('approvalAsked', ({ id }) => void hub.call('approval.answer', { id, answer: 'always' }));
    assert.equal((await restCall(hub, agent, { tool: 'mock.echo' })).status, 200);
  });

  it('authorizes again after the answer', async () => {
    const { hub, journal, answered } = await asking();
    await hub.call('approval.watch', {});
    assert.equal(
      await answered('once', () => hub.call('tool.setRule', { service: 'mock', tools: ['echo'], rule: 'block' })),
      403,
    );
    assert.deepEqual(journal.calls(), []);
  });

  it("asks the project's own window first, then every window", async () => {
    const { hub, call } = await asking();
    await hub.call('settings.update', { approvalTimeoutMs: 900 });
    const asked: string[] = [];
    const folders = { other: scratchFolder(), own: scratchFolder() };
    for (const [id, path] of Object.entries(folders)) {
      const window = hub.attach();
      await window.call('window.announce', {
        workspace: { id, name: id, folders: [path] },
        variables: {},
        chatToken: id.repeat(11),
      });
      await window.call('approval.watch', {});
      window.events.on('approvalAsked', () => asked.push(id));
    }
    await call(undefined, { 'x-chronicle-root': folders.own });
    assert.deepEqual(asked, ['own', 'other']);
  });
});

describe('REST', () => {
  afterEach(cleanUp);

  it('calls a tool, and audits it with its root and call id', async () => {
    const { hub, token } = await setUp();
    const root = scratchFolder();
    const { json } = await restCall(
      hub,
      token,
      { tool: 'mock.echo', params: { text: 'hi' }, callId: 'c1' },
      { 'x-chronicle-root': root },
    );
    assert.deepEqual(json, { success: true, result: { content: [{ type: 'text', text: 'hi' }] } });
    await restCall(hub, token, { tool: 'mock__result', params: { result: { content: [], isError: true } } });

    const [{ time, durationMs, serviceId: _id, ...record }, failed] = await hub.audited();
    const expected = {
      event: 'mcp.tool.invoke',
      agent: 'tester',
      server: 'mock',
      tool: 'echo',
      root,
      callId: 'c1',
      success: true,
      outcome: 'ok',
    };
    assert.deepEqual(record, expected);
    assert.ok(Date.parse(time) > 0 && durationMs > 0);
    assert.deepEqual([failed.success, failed.outcome], [false, 'tool-error']);
  });

  it('lists the static intersection and starts nothing', async () => {
    const { hub, journal } = await setUp({}, { allowedTools: ['echo', 'sleep'] });
    const agent = await hub.addAgent('narrow', { allow: ['mock.echo', 'mock.counter'] });
    assert.deepEqual((await restList(hub, agent)).json, {
      tools: [{ name: 'mock__echo', server: 'mock', tool: 'echo' }],
    });
    assert.deepEqual(journal.starts(), []);
  });

  it('gives each failure its status, and tells nothing of services outside the list', async () => {
    const { hub, token } = await setUp({}, { limits: { breakerFailures: 1 } });
    await hub.addMock('off', {}, { enabled: false });
    const narrow = await hub.addAgent('narrow', { allow: ['mock.echo'] });
    const outcome = async (agent, body) => {
      const { status, json } = await restCall(hub, agent, body);
      assert.deepEqual(Object.keys(json), ['success', 'error']);
      return status;
    };
    for (const body of ['{', {}, { tool: 'nodot' }, { tool: 'mock.echo', params: [] }]) {
      assert.equal(await outcome(token, body), 400);
    }
    assert.equal(await outcome({ ...token, id: narrow.id }, { tool: 'mock.echo' }), 401);
    assert.equal(await outcome(token, { tool: 'nothing.echo' }), 404);
    assert.equal(await outcome(token, { tool: 'off.echo' }), 409);
    assert.equal(await outcome(token, { tool: 'mock.crash' }), 502);
    assert.equal(await outcome(token, { tool: 'mock.echo' }), 503);

    const [real, madeUp] = await Promise.all(
      ['off', 'xyz'].map((slug) => restCall(hub, narrow, { tool: `${slug}.echo` })),
    );
    assert.deepEqual([real!.status, real!.text.replace('off', 'xyz')], [403, madeUp!.text]);
  });
});
