import assert from 'node:assert/strict';
import { connectAgent, ERAS, openSession, rpc, sendModern } from '../support/agents';
import { eventually } from '../support/eventually';
import { cleanUp, startHub } from '../support/hub';
import { Journal } from '../support/mock';

const SAMPLING = { messages: [{ role: 'user', content: { type: 'text', text: 'hi' } }], maxTokens: 5 };
const SAMPLED = { role: 'assistant', content: { type: 'text', text: 'hello' }, model: 'test' };
const FORM = { message: 'Name?', requestedSchema: { type: 'object', properties: { name: { type: 'string' } } } };
const FILLED = { action: 'accept', content: { name: 'Ada' } };
const ABLE = { sampling: {}, elicitation: { form: {}, url: {} } };

for (const era of ERAS) {
  for (const serviceEra of ERAS) {
    describe(`a ${era} agent and a ${serviceEra} service`, () => {
      afterEach(cleanUp);

      async function setUp(options = {}, agentOptions = {}) {
        const hub = await startHub();
        const journal = new Journal();
        await hub.addMock('mock', { era: serviceEra, journal, ...options });
        return { hub, journal, agent: await connectAgent(hub, await hub.addAgent(), { era, ...agentOptions }) };
      }

      it('passes definitions, results and errors whole', async () => {
        const definition = {
          name: 'shaped',
          inputSchema: { type: 'object' },
          outputSchema: { type: 'object', properties: { n: { type: 'number' } } },
          annotations: { readOnlyHint: true, future: 1 },
          _meta: { 'example/tag': 1 },
          future: true,
        };
        const { agent } = await setUp({ tools: [definition, 'result', 'fail'] });
        const { tools } = await agent.request('tools/list');
        assert.deepEqual(tools[0], { ...definition, name: 'mock__shaped', description: '[mock]' });

        const block = { type: 'text', text: 'x', annotations: { priority: 1 }, future: 1 };
        for (const content of [[block], []]) {
          const result = { content, structuredContent: { n: 1 }, future: [1] };
          const { _meta, ...rest } = await agent.call('mock__result', {
            result: { ...result, _meta: { 'example/trace': 'a' } },
          });
          assert.deepEqual(rest, result);
          assert.equal(_meta['example/trace'], 'a');
          assert.equal(_meta['io.modelcontextprotocol/serverInfo']?.name, era === 'modern' ? 'patchbay' : undefined);
        }
        await assert.rejects(agent.call('mock__fail', { code: 4711, message: 'No.', data: { why: 1 } }), {
          code: 4711,
          data: { why: 1 },
        });
      });

      it('relays prompts, resources, templates, completions and instructions', async () => {
        const { agent } = await setUp({ instructions: 'Be brief.', pageSize: 1 });
        assert.match(agent.client.getInstructions(), /mock.*\nBe brief\./);
        assert.equal((await agent.request('prompts/list')).prompts[0].name, 'mock__greet');
        assert.ok(
          (await agent.request('prompts/get', { name: 'mock__greet', arguments: { name: 'Ada' } })).messages.length > 0,
        );
        assert.equal((await agent.request('resources/list')).resources[0].uri, 'mock://note');
        assert.equal(
          (await agent.request('resources/templates/list')).resourceTemplates[0].uriTemplate,
          'mock://items/{id}',
        );
        assert.equal(
          (await agent.request('resources/read', { uri: 'mock://items/7' })).contents[0].uri,
          'mock://items/7',
        );
        const ref = { type: 'ref/prompt', name: 'mock__greet' };
        const { completion } = await agent.request('completion/complete', {
          ref,
          argument: { name: 'name', value: 'A' },
        });
        assert.ok(completion.values.length > 0);
      });

      it('relays sampling and both kinds of elicitation, as one audited call each', async () => {
        const answer = ({ method, params }) =>
          method.startsWith('sampling') ? SAMPLED : params.mode === 'url' ? { action: 'accept' } : FILLED;
        const { hub, agent } = await setUp({}, { capabilities: ABLE, answer });
        const ask = async (method, params) =>
          (await agent.client.callTool({ name: 'mock__ask', arguments: { method, params } })).structuredContent.answer;

        assert.deepEqual(await ask('sampling/createMessage', SAMPLING), SAMPLED);
        assert.deepEqual(await ask('elicitation/create', FORM), FILLED);
        const visit = {
          mode: 'url',
          message: 'Go',
          url: 'https://example.com/',
          ...(serviceEra === 'legacy' && { elicitationId: 'e' }),
        };
        assert.deepEqual(await ask('elicitation/create', visit), { action: 'accept' });
        assert.deepEqual(
          (await hub.audited()).map(({ outcome }) => outcome),
          ['ok', 'ok', 'ok'],
        );
      });

      it('relays progress, and cancellation', async () => {
        const { hub, agent, journal } = await setUp();
        const controller = new AbortController();
        const options = { signal: controller.signal, onprogress: () => controller.abort() };
        await assert.rejects(agent.call('mock__sleep', { ms: 60_000, progressEveryMs: 20 }, options));
        await eventually(() => assert.equal(journal.entries('cancelled').length, 1));
        assert.equal((await hub.audited())[0].outcome, 'cancelled');
      });

      it('relays log messages from the level that the agent chose', async () => {
        const { agent } = await setUp();
        if (era === 'legacy') await agent.request('logging/setLevel', { level: 'warning' });
        const _meta = era === 'modern' ? { 'io.modelcontextprotocol/logLevel': 'warning' } : undefined;
        for (const level of ['debug', 'error']) {
          await agent.request('tools/call', { name: 'mock__log', arguments: { level, data: level }, _meta });
        }
        await eventually(() =>
          assert.deepEqual(
            agent.notified('message').map(({ params }) => params.data),
            ['error'],
          ),
        );
      });

      it('relays resource updates and list changes', async () => {
        const { agent } = await setUp();
        await agent.toolNames();
        await agent.listen('mock://note');
        await eventually(async () => {
          await agent.call('mock__touch', { uri: 'mock://note' });
          assert.equal(agent.notified('resources/updated')[0].params.uri, 'mock://note');
        });
        await agent.call('mock__set_tools', { tools: ['fresh'] });
        await eventually(() => assert.equal(agent.notified('tools/list_changed').length, 1));
        assert.deepEqual(await agent.toolNames(), ['mock__fresh']);
      });
    });
  }
}

describe('a parked call', () => {
  afterEach(cleanUp);

  async function park() {
    const hub = await startHub();
    const journal = new Journal();
    await hub.addMock('mock', { journal });
    const owner = await hub.addAgent();
    const params = { name: 'mock__ask', arguments: { method: 'elicitation/create', params: FORM } };
    const call = async (extra, agent = owner) =>
      (await sendModern(hub, agent, 'tools/call', { ...params, ...extra }, { capabilities: ABLE })).json;
    const { requestState, inputRequests } = (await call({})).result;
    return {
      hub,
      journal,
      call,
      retry: { requestState, inputResponses: { [Object.keys(inputRequests)[0]!]: FILLED } },
    };
  }

  it('resumes once, for its own agent and arguments, and never runs twice', async () => {
    const { hub, journal, call, retry } = await park();
    assert.equal((await call({ ...retry, requestState: 'made up' })).error.code, -32602);
    assert.equal((await call(retry, await hub.addAgent('other'))).error.code, -32602);
    assert.equal((await call({ ...retry, arguments: {} })).error.code, -32602);
    assert.deepEqual((await call(retry)).result.structuredContent, { answer: FILLED });
    assert.equal((await call(retry)).error.code, -32602);
    assert.deepEqual(journal.calls(), ['ask']);
  });

  it('leaves no question open at its service when it is cut', async () => {
    const { hub, journal } = await park();
    await hub.call('agent.update', { agent: 'tester', changes: { stopped: true } });
    await eventually(() => assert.equal(journal.received().filter(({ error }) => error).length, 1), 5000);
  });

  it('is authorized again on its retry', async () => {
    const { hub, journal, call, retry } = await park();
    await hub.call('tool.setRule', { service: 'mock', tools: ['ask'], rule: 'block' });
    assert.match((await call(retry)).error.message, /blocks "ask"/);
    assert.ok(!JSON.stringify(journal.received()).includes('Ada'));
  });
});

describe('a link in a result', () => {
  afterEach(cleanUp);

  it('is left as it is if its service serves no resources, whoever else could mean it', async () => {
    const hub = await startHub();
    await hub.addMock('web', { resourceTemplates: [{ name: 'page', uriTemplate: 'https://{address}' }] });
    await hub.addMock('plain', { capabilities: { tools: {} } });
    const agent = await connectAgent(hub, await hub.addAgent());
    const result = { content: [{ type: 'resource_link', name: 'report', uri: 'https://example.com/report' }] };
    await agent.toolNames();
    assert.deepEqual(await agent.call('plain__result', { result }), result);
  });
});

describe('what a service says beside its result', () => {
  afterEach(cleanUp);

  it('is scrubbed of secrets, be it progress or a notification of its own', async () => {
    const hub = await startHub();
    const secret = 'canary-4f9a1c77e2';
    await hub.call('secret.set', { name: 'shared', value: secret });
    await hub.addMock('mock');
    const { post } = await openSession(hub, await hub.addAgent());
    const message = `using ${secret}`;
    for (const call of [
      { name: 'mock__notify', arguments: { method: 'notifications/custom', params: { message } } },
      { name: 'mock__progress', arguments: { steps: 1, message }, _meta: { progressToken: 1 } },
    ]) {
      const { text } = await post(rpc('tools/call', call));
      assert.ok(text.includes('using ') && !text.includes(secret), text);
    }
  });
});
