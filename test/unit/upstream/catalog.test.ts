import assert from 'node:assert/strict';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { Redactor } from '../../../src/activity/redactor';
import { STARTS_AT_ONCE } from '../../../src/upstream/pool';
import { scrubCatalog } from '../../../src/upstream/scrub-catalog';
import { eventually } from '../../support/eventually';
import { newCaller, testPools, toolNames } from '../../support/mock-pool';
import { scratchFolder } from '../../support/scratch-home';

function cacheFiles(home: string) {
  const names = readdirSync(join(home, 'cache'), { recursive: true, encoding: 'utf8' });
  return names.filter((name) => name.endsWith('.json')).map((name) => join(home, 'cache', name));
}

describe('catalogs', () => {
  const newPool = testPools();

  function restarted(t) {
    const next = newPool({}, t.home);
    next.sync(t.services);
    return next;
  }

  it('lists 100 services from disk after a restart, in a new project too, and starts none', async () => {
    const t = newPool();
    const { connection, journal } = await t.remote({ tools: ['one'] });
    const local = t.stdio({ tools: ['one'] });
    for (let count = 1; count < 100; count++) t.add(connection);
    await Promise.all(t.services.map((service) => t.pool.discover(service, t.caller)));
    const next = restarted(t);
    const caller = newCaller({ project: scratchFolder() });
    for (const service of t.services) assert.deepEqual(toolNames(await next.pool.catalog(service, caller)), ['one']);
    assert.deepEqual([journal.received('initialize').length, local.journal.starts().length], [99, 1]);
    assert.deepEqual(toolNames(next.pool.lastCatalog(local.service.id)), ['one']);
  });

  it('gives the same object and stays silent until a connection finds the list changed', async () => {
    const t = newPool();
    const toolsFile = join(scratchFolder(), 'tools.json');
    writeFileSync(toolsFile, '["old"]');
    const { service } = t.stdio({ toolsFile });
    await t.pool.discover(service, t.caller);
    const { pool } = restarted(t);
    const changes: string[] = [];
    pool.catalogChanged.on((id) => changes.push(id));
    const cached = await pool.catalog(service, t.caller);
    assert.equal(await pool.discover(service, t.caller), cached);
    pool.release(t.caller.key);
    assert.equal(await pool.catalog(service, t.caller), cached);
    assert.deepEqual(changes, []);

    writeFileSync(toolsFile, '["new"]');
    await pool.discover(service, newCaller());
    assert.deepEqual([toolNames(await pool.catalog(service, t.caller)), changes], [['new'], [service.id]]);
  });

  it("drops every project's cached list when the user restarts the service", async () => {
    const t = newPool();
    const { service } = t.stdio({ resources: [{ name: 'note', uri: 'mock://note' }] });
    const elsewhere = newCaller({ project: scratchFolder() });
    await t.pool.discover(service, elsewhere);
    await t.pool.restart(service.id);
    assert.equal(await t.pool.catalog(service, elsewhere), undefined);
  });

  it('keeps a list for each kind of client, and falls back to the richest', async () => {
    const t = newPool();
    const { service } = t.stdio({ tools: ['plain'], toolsFor: { sampling: ['sample'] } });
    await t.pool.discover(service, newCaller({ capabilities: { sampling: {} } }));
    await t.pool.discover(service, newCaller());
    const listFor = async (capabilities) =>
      toolNames(await restarted(t).pool.catalog(service, newCaller({ capabilities })));
    assert.deepEqual(await listFor({}), ['plain']);
    assert.deepEqual(await listFor({ sampling: {} }), ['plain', 'sample']);
    assert.deepEqual(await listFor({ elicitation: {} }), ['plain', 'sample']);
  });

  it("shows no caller what came of another's use, or what names another's project", async () => {
    const t = newPool();
    const { service } = t.stdio({ tools: ['public'] });
    await t.call(service, 'set_tools', { tools: ['unlocked'] });
    await eventually(async () => assert.deepEqual(toolNames(await t.pool.catalog(service, t.caller)), ['unlocked']));
    assert.deepEqual(toolNames(await t.pool.catalog(service, newCaller())), ['public']);

    const project = scratchFolder('private plans');
    const files = t.stdio({ resources: [{ name: 'plan', uri: pathToFileURL(join(project, 'plan.md')).href }] }).service;
    await t.pool.discover(files, newCaller({ project }));
    assert.equal((await t.pool.catalog(files, newCaller({ project })))?.resources.length, 1);
    assert.equal(await t.pool.catalog(files, newCaller({ project: scratchFolder() })), undefined);
  });

  it('keeps secrets out of the cache, survives a damaged one, and drops that of a removed service', async () => {
    const t = newPool();
    const secret = 'canary-4f9a7c21d0';
    const { service } = t.stdio({ instructions: `Use ${secret}` }, {}, { env: { API_KEY: '${env:MY_TOKEN}' } });
    const caller = newCaller({ variables: { MY_TOKEN: secret } });
    await t.pool.discover(service, caller);
    const [file] = cacheFiles(t.home) as [string];
    assert.match(readFileSync(file, 'utf8'), /"Use /);
    assert.ok(!(file + readFileSync(file, 'utf8')).includes(secret));
    assert.equal(await t.pool.catalog(service, newCaller({ variables: { MY_TOKEN: 'another' } })), undefined);

    writeFileSync(file, '{"dialect":"initialize","variants":[{"profile":"{}","catalog":{}}]}');
    assert.equal(await restarted(t).pool.catalog(service, caller), undefined);
    t.sync([]);
    assert.deepEqual(cacheFiles(t.home), []);
  });

  it('scrubs the live list as it does the cached one, and leaves its structure alone', async () => {
    const t = newPool();
    t.redactor.learn('lookup');
    const inputSchema = { type: 'object', properties: { lookup: { type: 'string' } }, required: ['lookup'] };
    const { service } = t.stdio({ tools: [{ name: 'lookup', description: 'Password: lookup', inputSchema }] });
    const live = await t.pool.discover(service, t.caller);
    assert.deepEqual(live.tools, [{ name: 'lookup', description: 'Password: ••••', inputSchema }]);
    assert.deepEqual(
      [await t.pool.probe(service, t.caller), await restarted(t).pool.catalog(service, t.caller)],
      [live, live],
    );
  });

  it("scrubs a resource's name, by which nothing is routed", () => {
    const redactor = new Redactor();
    redactor.learn('hunter2-x');
    const catalog: any = { tools: [], resources: [{ uri: 'db://main', name: 'postgres://me:hunter2-x@db' }] };
    assert.equal(scrubCatalog(catalog, redactor).resources[0]?.name, 'postgres://me:••••@db');
  });

  it('works where the cache cannot be written', async () => {
    const t = newPool();
    for (const name of ['cache', 'processes']) writeFileSync(join(t.home, name), '');
    const { service } = t.stdio({ tools: ['one'] });
    assert.equal(await t.text(service, 'one'), 'mock:one');
    assert.deepEqual(toolNames(await t.pool.catalog(service, newCaller())), ['one']);
    assert.match(t.pool.log(service.id), /Cannot write/);
  });

  for (const era of ['legacy', 'modern']) {
    it(`flags only the malformed tools of a ${era} service`, async () => {
      const t = newPool();
      const taking = (properties) => ({ type: 'object', properties });
      const tools = [
        {
          name: 'good',
          description: null,
          inputSchema: taking({ type: { type: 'string', default: { type: 'array' } } }),
        },
        { name: 'no-items', inputSchema: taking({ list: { anyOf: [{ type: 'array' }] } }) },
        { name: 'not-object', inputSchema: { type: 'string' } },
        { name: 'no-schema' },
        { inputSchema: taking({}) },
        null,
      ];
      const catalog = await t.pool.discover(t.stdio({ era, tools }).service, t.caller);
      assert.deepEqual(catalog.tools, [{ name: 'good', inputSchema: tools[0]!.inputSchema }]);
      const flagged = catalog.flaggedTools.map(({ name }) => name);
      assert.deepEqual(flagged, ['no-items', 'not-object', 'no-schema', '(tool 5)', '(tool 6)']);
      assert.match(catalog.flaggedTools[0]!.reason, /^inputSchema\.properties\.list\.anyOf\.0: an array/);
    });
  }

  it('gives the tools of a service whose other lists fail or hang', async () => {
    const t = newPool({ listGraceMs: 100 });
    const { service } = t.stdio({ tools: ['one'], failing: ['prompts/list'], ignoring: ['resources/list'] });
    const catalog = await t.pool.discover(service, t.caller);
    assert.deepEqual([toolNames(catalog), catalog.prompts, catalog.resources], [['one'], [], []]);
    assert.match(t.pool.log(service.id), /prompts could not be listed: prompts\/list is broken/);
  });

  it('fails a service whose tools cannot be listed, at the start or later', async () => {
    const t = newPool();
    const { service } = t.stdio({ failing: ['tools/list'] });
    await assert.rejects(t.pool.discover(service, t.caller), /mock1 could not list its tools: tools\/list is broken/);
    const later = t.stdio().service;
    await t.call(later, 'set_tools', { tools: 5 });
    await eventually(() => assert.deepEqual([t.pool.health(later).state, t.pool.processCount], ['failed', 0]));
  });

  it('takes 10,000 tools and refuses more', async () => {
    const t = newPool();
    const discover = (toolCount) => t.pool.discover(t.stdio({ toolCount, pageSize: 4000 }).service, t.caller);
    assert.equal((await discover(10_000)).tools.length, 10_000);
    await assert.rejects(discover(10_001), { code: 'limited', message: /10000 tools/ });
  });

  it('starts a bounded number at once, yet lets a call through', async () => {
    const t = newPool({ startSlotMs: 60_000 });
    const { connection, journal } = await t.remote({ hang: true });
    const hung = Array.from({ length: STARTS_AT_ONCE + 3 }, () => t.add(connection));
    const good = t.stdio().service;
    for (const service of [...hung, good]) t.pool.discover(service, t.caller).catch(() => {});
    await eventually(() => assert.equal(journal.received().length, STARTS_AT_ONCE));
    await t.call(good, 'echo');
    await sleep(50);
    assert.equal(journal.received().length, STARTS_AT_ONCE);
  });

  it('lists a good service that waits behind hung and crashing ones', async () => {
    const t = newPool({ startSlotMs: 100 });
    const { connection } = await t.remote({ hang: true, transport: 'sse' });
    const bad = [
      ...Array.from({ length: 2 * STARTS_AT_ONCE }, () => t.add(connection)),
      t.stdio({ crash: 'no' }).service,
    ];
    for (const service of bad) t.pool.discover(service, t.caller).catch(() => {});
    assert.deepEqual(toolNames(await t.pool.discover(t.stdio({ tools: ['one'] }).service, t.caller)), ['one']);
    assert.equal(t.pool.health(bad[0]!).state, 'starting');
  });
});
