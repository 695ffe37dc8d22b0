import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CodeCache } from '../../../src/platform/code-cache';
import { scratchFolder } from '../../support/scratch-home';

describe('the code cache', () => {
  let file: string;
  let cache: string;
  beforeEach(() => {
    file = join(scratchFolder(), 'bundle.js');
    cache = join(scratchFolder(), 'cache', 'bundle.v8');
    writeFileSync(file, "module.exports = require('node:path').basename(__filename) + 1;");
  });

  function load() {
    const bundles = new CodeCache(dirname(file), dirname(cache));
    const exports = bundles.require('bundle.js');
    bundles.save();
    return exports;
  }

  it('is written once and then used', () => {
    assert.equal(load(), 'bundle.js1');
    utimesSync(cache, 0, 0);
    assert.equal(load(), 'bundle.js1');
    assert.equal(statSync(cache).mtimeMs, 0);
  });

  it('loads a bundle that another requires once, and keeps its code too', () => {
    writeFileSync(join(dirname(file), 'library.js'), 'module.exports = {};');
    writeFileSync(file, "module.exports = require('./library.js') === require('./library.js');");
    assert.equal(load(), true);
    assert.deepEqual(readdirSync(dirname(cache)), ['bundle.v8', 'library.v8']);
  });

  it('is not used for other source of the same length', () => {
    load();
    writeFileSync(file, readFileSync(file, 'utf8').replace('1', '2'));
    assert.equal(load(), 'bundle.js2');
  });

  it('is replaced when it is damaged or cut short', () => {
    load();
    const good = readFileSync(cache);
    for (const damaged of [Buffer.from(good).fill(7, 80), good.subarray(0, 100), Buffer.alloc(0)]) {
      writeFileSync(cache, damaged);
      assert.equal(load(), 'bundle.js1');
      assert.notDeepEqual(readFileSync(cache), damaged);
    }
  });

  it('is done without where it cannot be kept', () => {
    cache = join(file, 'bundle.v8');
    assert.equal(load(), 'bundle.js1');
  });
});
