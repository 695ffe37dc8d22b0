import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { RpcError } from '../../../src/model/mcp';
import { eventually } from '../../support/eventually';
import { CANCELLED, newCaller, TestPeer, testPools, toolNames } from '../../support/mock-pool';
import { scratchFolder } from '../../support/scratch-home';

const KINDS = [
  { era: 'legacy', transport: 'stdio' },
  { era: 'modern', transport: 'stdio' },
  { era: 'legacy', transport: 'http' },
  { era: 'modern', transport: 'http' },
  { era: 'legacy', transport: 'sse' },
];
const ELICIT = { method: 'elicitation/create', params: { message: 'Name?', future: 1 } };

for (const kind of KINDS) {
  describe(`a ${kind.era} service over ${kind.transport}`, () => {
    const newPool = testPools();

    it('lists every page of every list, with its instructions', async () => {
      const t = newPool();
      const five = [1, 2, 3, 4, 5];
      const lists = {
        tools: five.map((n) => ({
          future: n,
          name: `t${n}`,
          inputSchema: { type: 'object' },
          outputSchema: { type: 'object' },
        })),
        prompts: five.map((n) => ({ name: `p${n}` })),
        resources: five.map((n) => ({ name: `r${n}`, uri: `mock://${n}` })),
        resourceTemplates: five.map((n) => ({ name: `r${n}`, uriTemplate: `mock://${n}/{id}` })),
      };
      const { service } = await t.mock({
        ...kind,
        ...lists,
        pageSize: 2,
        repeatCursor: true,
        instructions: 'Be kind.',
      });
      const { capabilities, ...catalog } = await t.pool.discover(service, t.caller);
      assert.deepEqual(catalog, { ...lists, flaggedTools: [], instructions: 'Be kind.' });
      assert.ok(capabilities.completions);
    });

    it('hands over results and errors whole', async () => {
      const t = newPool();
      const { service } = await t.mock(kind);
      for (const result of [
        { content: [{ type: 'text', text: 'é😀', future: 1 }, { type: 'hologram' }], _meta: { a: [1] }, future: true },
        { content: [], structuredContent: { only: 'this' } },
        { content: [{ type: 'text', text: 'no' }], isError: true },
      ]) {
        assert.deepEqual(await t.call(service, 'result', { result }), result);
      }
      for (const error of [
        { code: -32002, message: 'Gone', data: { uri: 'mock://x', more: 1 } },
        { code: -32042, message: 'Visit', data: { elicitations: [], more: 1 } },
        { code: 17, message: 'Odd', data: undefined },
      ]) {
        await assert.rejects(t.call(service, 'fail', error), new RpcError(error.code, error.message, error.data));
      }
      const read = await t.request(service, 'resources/read', { uri: 'ui://app' });
      assert.deepEqual(read.contents, [{ uri: 'ui://app', text: 'mock:ui://app' }]);
      const prompt = await t.request(service, 'prompts/get', { name: 'greet', arguments: { who: 'you' } });
      assert.equal(prompt.messages[0].content.text, 'mock:greet:you');
      const completion = { ref: { type: 'ref/prompt', name: 'greet' }, argument: { name: 'who', value: 'y' } };
      assert.deepEqual(await t.request(service, 'completion/complete', completion), {
        completion: { values: ['mock:greet:y'] },
      });
      assert.deepEqual(await t.data(service, 'counter'), { count: 1 });
      assert.deepEqual(await t.data(service, 'counter'), { count: 2 }, 'state is kept between calls');
    });

    it('relays all progress before the result, to the call that it belongs to, and carries a cancellation', async () => {
      const t = newPool();
      const { service, journal } = await t.mock(kind, { sharing: 'all' });
      const steps = await Promise.all(
        [3, 5].map(async (count) => {
          const seen: any[] = [];
          await t.call(
            service,
            'progress',
            { steps: count },
            { caller: newCaller(), onProgress: (step) => seen.push(step) },
          );
          return seen.map(({ progress, total }) => `${progress}/${total}`).join(' ');
        }),
      );
      assert.deepEqual(steps, ['1/3 2/3 3/3', '1/5 2/5 3/5 4/5 5/5']);

      const agent = new AbortController();
      const how = { signal: agent.signal, onProgress: () => agent.abort(CANCELLED) };
      await assert.rejects(t.call(service, 'sleep', { ms: 60_000, progressEveryMs: 10 }, how), { code: 'cancelled' });
      await eventually(() => assert.equal(journal.entries('cancelled').length, 1));
    });

    it('asks the agent, with the time-out paused, and answers roots itself', async () => {
      const t = newPool();
      const { service } = await t.mock(kind);
      const project = scratchFolder('my project');
      const caller = newCaller({ project, capabilities: { elicitation: {} } });
      const { answer: roots } = await t.data(service, 'ask', { method: 'roots/list' }, { caller });
      assert.deepEqual(
        roots.roots.map(({ uri }) => uri),
        [pathToFileURL(project).href],
      );
      const { capabilities } = await t.data(service, 'whoami', {}, { caller });
      assert.deepEqual(Object.keys(capabilities), ['elicitation', 'roots']);

      t.update(service, { limits: { timeoutMs: 600 } });
      t.peer.answer = () => sleep(700, { action: 'accept', future: 2 });
      assert.deepEqual((await t.data(service, 'ask', ELICIT, { caller })).answer, { action: 'accept', future: 2 });
      assert.deepEqual(t.peer.asked, [ELICIT]);
    });

    it('follows changes to its lists and to subscribed resources, and relays log messages by level', async () => {
      const t = newPool();
      const { service, journal } = await t.mock(kind);
      const [watcher, bystander] = [new TestPeer(), new TestPeer()];
      const stop = await t.pool.subscribe(service, t.caller, 'mock://note', watcher);
      await t.pool.subscribe(service, t.caller, 'mock://note2', bystander);
      if (kind.transport === 'http' && kind.era === 'legacy') {
        await eventually(() => assert.ok(journal.entries('stream')[0]));
      }
      await t.call(service, 'touch', { uri: 'mock://note' });
      const update = { method: 'notifications/resources/updated', params: { uri: 'mock://note' } };
      await eventually(() => assert.deepEqual(watcher.notified, [update]));
      stop();
      await t.call(service, 'touch', { uri: 'mock://note' });

      await t.call(service, 'set_tools', { tools: ['fresh'] });
      await eventually(async () => assert.deepEqual(toolNames(await t.pool.catalog(service, t.caller)), ['fresh']));
      assert.deepEqual([watcher.notified, bystander.notified], [[update], []]);

      t.pool.setLogLevel(t.peer, 'warning');
      await t.call(service, 'log', { level: 'info', data: 'quiet' });
      await t.call(service, 'log', { level: 'error', data: 'loud' });
      await t.call(service, 'log', { level: 'info', data: 'asked for' }, { logLevel: 'debug' });
      assert.deepEqual(
        t.peer.notified.map(({ params }) => params.data),
        ['loud', 'asked for'],
      );
    });
  });
}

describe('speaking to services', () => {
  const newPool = testPools();

  for (const protocolVersion of ['2024-11-05', '2025-03-26', '2025-06-18']) {
    it(`accepts revision ${protocolVersion}`, async () => {
      const t = newPool();
      assert.equal(await t.text(t.stdio({ protocolVersion }).service, 'echo', { text: 'hi' }), 'hi');
    });
  }

  it('greets a stdio server the old way first, and remembers one that speaks only the new', async () => {
    const t = newPool();
    const { service, journal } = t.stdio({ era: 'modern' });
    await t.call(service, 'echo');
    const later = newPool({}, t.home);
    later.sync(t.services);
    await later.call(service, 'echo');
    assert.equal(journal.received()[0].method, 'initialize');
    assert.equal(journal.received('initialize').length, 1);
    assert.equal(journal.starts().length, 3);
  });

  it('falls back from HTTP to legacy SSE', async () => {
    const t = newPool();
    const { url } = await t.remote({ transport: 'sse' });
    assert.equal(await t.text(t.add({ transport: 'http', url }), 'echo', { text: 'old' }), 'old');
  });

  it('greets an HTTP service that ignores the question about its era the old way, and remembers to', async () => {
    const t = newPool();
    const options = { transport: 'http', era: 'both', ignoring: ['server/discover'] };
    const { service, journal } = await t.mock(options, { limits: { startTimeoutMs: 8000 } });
    for (const caller of [newCaller(), newCaller()]) await t.call(service, 'echo', {}, { caller });
    assert.deepEqual([journal.received('server/discover').length, journal.calls().length], [1, 2]);
  });

  it('takes plain JSON replies, and ends its session when it leaves', async () => {
    const t = newPool();
    const { service, journal } = await t.mock({ transport: 'http', json: true });
    const { session } = await t.data(service, 'whoami');
    t.pool.release(t.caller.key);
    await eventually(() => assert.equal(journal.entries('deleted')[0]?.session, session));
  });

  it('mirrors marked arguments into Mcp-Param headers', async () => {
    const t = newPool();
    const marked = (type, name) => ({ type, 'x-mcp-header': name });
    const nested = { type: 'object', properties: { n: marked('integer', 'N') } };
    const properties = {
      a: marked('string', 'Region'),
      b: marked('string', 'City'),
      c: marked('string', 'No'),
      nested,
    };
    const tools = [{ name: 'whoami', inputSchema: { type: 'object', properties } }];
    const { service } = await t.mock({ transport: 'http', era: 'modern', tools });
    const { headers } = await t.data(service, 'whoami', { a: 'eu', b: 'Köln\r\n', nested: { n: 7 } });
    assert.deepEqual(Object.fromEntries(Object.entries(headers).filter(([name]) => name.startsWith('mcp-param'))), {
      'mcp-param-region': 'eu',
      'mcp-param-city': `=?base64?${Buffer.from('Köln\r\n').toString('base64')}?=`,
      'mcp-param-n': '7',
    });
  });

  it("passes a modern service's question about roots to an agent that has no project", async () => {
    const t = newPool();
    const { service } = t.stdio({ era: 'modern' });
    const caller = newCaller({ capabilities: { roots: {} } });
    assert.deepEqual((await t.data(service, 'whoami', {}, { caller })).capabilities, { roots: {} });
    const asked = await t.data(service, 'ask', { method: 'roots/list' }, { caller });
    assert.deepEqual(asked, { answer: { answeredBy: 'agent' }, requestState: 'asked' });
  });

  it('passes on answers that come with the request, but only to a modern service', async () => {
    const t = newPool();
    const params = { name: 'ask', arguments: ELICIT, inputResponses: { question: { action: 'decline' } } };
    const result = await t.request(t.stdio({ era: 'modern' }).service, 'tools/call', params);
    assert.deepEqual([result.structuredContent.answer, t.peer.asked], [{ action: 'decline' }, []]);
    const { service, journal } = t.stdio();
    await t.request(service, 'tools/call', params);
    assert.deepEqual(journal.received('tools/call')[0].params, { name: 'ask', arguments: ELICIT });
  });

  it("carries the agent's refusal to the service, or to the caller, and keeps the instance", async () => {
    const t = newPool();
    t.peer.answer = () => Promise.reject(new RpcError(-1, 'The user said no.'));
    const { error } = await t.data(t.stdio().service, 'ask', ELICIT);
    assert.deepEqual(error, { code: -1, message: 'The user said no.' });
    const { service } = t.stdio({ era: 'modern' });
    await assert.rejects(t.call(service, 'ask', ELICIT), { code: -1 });
    assert.equal(t.pool.health(service).state, 'running');
  });

  it('authorizes against the live catalog before it sends anything', async () => {
    const t = newPool();
    const { service, journal } = t.stdio({ tools: ['only'] });
    const authorize = async (catalog) => Promise.reject(new Error(`refused ${toolNames(catalog).join()}`));
    await assert.rejects(t.call(service, 'only', {}, { authorize }), /refused only/);
    await t.request(service, 'resources/read', { uri: 'mock://note' });
    assert.deepEqual(journal.calls(), []);
  });

  for (const transport of ['stdio', 'http']) {
    it(`records its traffic over ${transport}, each response with its request`, async () => {
      const t = newPool();
      const { service } = await t.mock({ transport });
      await assert.rejects(t.call(service, 'fail', { code: 1, message: 'no' }));
      const [request, response] = t.traffic.recent(2) as any[];
      assert.deepEqual(
        [request.kind, request.direction, request.side, request.service],
        ['request', 'sent', 'service', 'mock1'],
      );
      assert.deepEqual([response.exchange, response.target, response.failed], [request.exchange, 'fail', true]);
      assert.equal(JSON.parse(response.text).error.message, 'no');

      await assert.rejects(t.call(service, 'crash'));
      const unanswered = t.traffic.recent(10).filter(({ target }) => target === 'crash');
      assert.deepEqual(
        unanswered.map(({ kind }) => kind),
        ['request', 'response'],
      );
      assert.match(unanswered[1]!.text, /No reply/);
    });
  }
});
