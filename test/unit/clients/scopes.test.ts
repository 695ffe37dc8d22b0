import assert from 'node:assert/strict';
import { join, resolve } from 'node:path';
import { anchored } from '../../../src/clients/import/scopes';
import { connectionSchema } from '../../../src/model/connection';

describe('pinning a service to its project', () => {
  it('resolves a relative folder, and leaves one in the home folder alone', () => {
    const project = resolve('/app');
    const pinned = (cwd): any => anchored(connectionSchema.parse({ transport: 'stdio', command: 'x', cwd }), project);
    assert.deepEqual([pinned('tools').cwd, pinned('~/tools').cwd], [join(project, 'tools'), '~/tools']);
  });
});
