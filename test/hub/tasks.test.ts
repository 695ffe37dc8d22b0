import assert from 'node:assert/strict';
import { connectAgent } from '../support/agents';
import { eventually } from '../support/eventually';
import { cleanUp, startHub } from '../support/hub';
import { Journal } from '../support/mock';

describe('tasks', () => {
  afterEach(cleanUp);

  const capabilities = { tools: {}, tasks: { requests: { tools: { call: {} } } } };
  const start = async (agent, name: string) =>
    (await agent.request('tools/call', { name, task: {}, arguments: { result: { task: { taskId: '1' } } } })).task
      .taskId;

  it('belong to the session that started them, even on a shared server, for as long as policy allows', async () => {
    const hub = await startHub();
    const journal = new Journal();
    await hub.addMock('mock', { capabilities, journal }, { sharing: 'all' });
    const owner = await connectAgent(hub, await hub.addAgent('first'));
    const other = await connectAgent(hub, await hub.addAgent('second'));
    const taskId = await start(owner, 'mock__result');

    await assert.rejects(other.request('tasks/get', { taskId }), /no such task/);
    assert.deepEqual(await other.request('tasks/list'), { tasks: [] });
    await hub.call('tool.setRule', { service: 'mock', tools: ['result'], rule: 'block' });
    await assert.rejects(owner.request('tasks/result', { taskId }), /blocks "result"/);
    assert.deepEqual(
      journal.received().filter(({ method }) => method?.startsWith('tasks/')),
      [],
    );
  });

  it('of two services are told apart when they have the same id', async () => {
    const hub = await startHub();
    const journal = new Journal();
    await hub.addMock('one', { capabilities });
    await hub.addMock('two', { capabilities, journal });
    const agent = await connectAgent(hub, await hub.addAgent());
    const ids = [await start(agent, 'one__result'), await start(agent, 'two__result')];

    assert.notEqual(ids[0], ids[1]);
    // The mock has no such method, but its journal shows what reached it.
    await assert.rejects(agent.request('tasks/get', { taskId: ids[1] }), { code: -32601 });
    assert.deepEqual(
      journal.received('tasks/get').map(({ params }) => params.taskId),
      ['1'],
    );
  });

  it('keep such an id in all that a service says of them during a call', async () => {
    const hub = await startHub();
    for (const slug of ['one', 'two']) await hub.addMock(slug, { capabilities });
    const asked: any[] = [];
    const answer = ({ params }) => (asked.push(params), { action: 'decline', _meta: params._meta });
    const agent = await connectAgent(hub, await hub.addAgent(), { capabilities: { elicitation: {} }, answer });
    await start(agent, 'one__result');
    const taskId = await start(agent, 'two__result');
    const about = (id: string) => ({ 'io.modelcontextprotocol/related-task': { taskId: id } });

    await agent.call('two__notify', { method: 'notifications/tasks/status', params: { taskId: '1' } });
    await eventually(() => assert.deepEqual(agent.notified('tasks/status')[0]?.params, { taskId }));
    const params = { message: '?', requestedSchema: { type: 'object', properties: {} }, _meta: about('1') };
    const answered = await agent.data('two__ask', { method: 'elicitation/create', params });
    assert.deepEqual([asked[0]._meta, answered.answer._meta], [about(taskId), about('1')]);
    const result = await agent.call('two__result', { result: { content: [], _meta: about('1') } });
    assert.deepEqual(result._meta, about(taskId));
  });
});
