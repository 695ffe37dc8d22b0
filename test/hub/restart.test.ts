import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { cleanUp, startHub } from '../support/hub';
import { scratchFolder } from '../support/scratch-home';

describe('restarting a service', () => {
  afterEach(cleanUp);

  it("reports its own failure to start, whatever another caller's instance does meanwhile", async () => {
    const hub = await startHub();
    const [broken, sound] = [scratchFolder(), scratchFolder()];
    writeFileSync(join(broken, 'fault'), '');
    await hub.addMock('mock', { crashIfExists: 'fault' }, { scopes: [broken, sound] });

    const [{ health }] = await Promise.all([
      hub.call('service.restart', { service: 'mock', root: broken }),
      hub.call('tool.call', { name: 'mock.echo', arguments: { text: 'hi' }, root: sound }),
    ]);
    assert.equal(health.state, 'failed');
    assert.match(health.error!, /could not start/);
  });
});
