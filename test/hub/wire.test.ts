import assert from 'node:assert/strict';
import { openSession, restCall, rpc } from '../support/agents';
import { cleanUp, startHub } from '../support/hub';
import { Journal } from '../support/mock';

describe('JSON as other languages write it', () => {
  afterEach(cleanUp);

  it('may have null for no params', async () => {
    const hub = await startHub();
    const { post } = await openSession(hub, await hub.addAgent());
    assert.deepEqual((await post({ ...rpc('tools/list'), params: null })).json.result, { tools: [] });
  });
});

describe('a mistaken request', () => {
  afterEach(cleanUp);

  it('is refused under its own id', async () => {
    const hub = await startHub();
    const { post } = await openSession(hub, await hub.addAgent());
    const { id, error } = (await post(rpc('tools/list', [], 'mine'))).json;
    assert.deepEqual([id, error.code], ['mine', -32600]);
  });

  it('does not run a tool without the arguments that REST got under the wrong name', async () => {
    const hub = await startHub();
    const journal = new Journal();
    await hub.addMock('mock', { journal });
    const { status, json } = await restCall(hub, await hub.addAgent(), {
      tool: 'mock.echo',
      arguments: { text: 'hi' },
    });
    assert.deepEqual([status, journal.calls()], [400, []]);
    assert.match(json.error, /"params"/);
  });
});
