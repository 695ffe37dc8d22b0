import assert from 'node:assert/strict';
import { join } from 'node:path';
import { build } from 'esbuild';

describe('activation', () => {
  it('loads no library, as one schema would bring in all of zod', async () => {
    const entry = 'src/editor/start.ts';
    const { metafile } = await build({
      absWorkingDir: join(__dirname, '../../..'),
      entryPoints: [entry],
      bundle: true,
      platform: 'node',
      packages: 'external',
      metafile: true,
      write: false,
    });
    const files = new Set([entry]);
    const libraries: string[] = [];
    for (const file of files) {
      for (const { path, kind, external } of metafile.inputs[file]!.imports) {
        if (kind === 'dynamic-import') continue;
        if (!external) files.add(path);
        else if (!/^(node:|vscode$|\.|<runtime>)/.test(path)) libraries.push(`${file} imports ${path}`);
      }
    }
    assert.ok(files.has('src/control/link.ts'));
    assert.deepEqual(libraries, []);
  });
});
