import assert from 'node:assert/strict';
import { permitCall } from '../../../src/model/webview';

describe('what a page may ask of the hub', () => {
  it('is limited to its own methods', () => {
    const rule = { service: 'db', tools: ['drop'], rule: 'allow' };
    assert.equal(permitCall('policy', 'tool.setRule', rule), 'tool.setRule');
    assert.throws(() => permitCall('inspector', 'tool.setRule', rule), { code: 'forbidden' });
    for (const page of ['inspector', 'policy', 'service'] as const) {
      for (const method of ['client.export', 'agent.rotate', 'approval.answer', 'constructor']) {
        assert.throws(() => permitCall(page, method, {}), { code: 'forbidden' });
      }
    }
  });

  it('never includes the variables that a service runs with', () => {
    const input = { name: 'db.query', variables: { PATH: '/elsewhere' } };
    assert.throws(() => permitCall('inspector', 'tool.call', input), { code: 'forbidden' });
  });

  it('changes nothing of an agent but whether it is read-only', () => {
    const update = (changes) => permitCall('policy', 'agent.update', { agent: 'codex', changes });
    assert.equal(update({ readOnly: true }), 'agent.update');
    assert.throws(() => update({ readOnly: true, folders: [] }), { code: 'invalid' });
  });
});
