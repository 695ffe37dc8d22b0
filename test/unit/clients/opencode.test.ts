import assert from 'node:assert/strict';
import { parse } from 'jsonc-parser';
import { read, useRig, type Rig } from './rig';

describe("OpenCode's files", () => {
  let rig: Rig;
  useRig((fresh) => (rig = fresh));
  const put = (name: string, config: object) => rig.put(`.config/opencode/${name}`, config);
  const local = (script: string, more = {}) => ({ type: 'local', command: ['node', script], ...more });
  const importAll = (request = {}) => rig.call('import.apply', request);
  const connect = () => rig.call('client.connect', { client: 'opencode' });
  const bypassed = async () => (await rig.call('client.list', {})).find(({ id }) => id === 'opencode')!.bypassed;
  const services = () => rig.store.current.services.map(({ slug, enabled }) => `${slug} ${enabled}`);

  it("are laid over each other, and a project's over them all", async () => {
    put('opencode.json', { mcp: { db: local('a', { environment: { A: '1', B: '1' } }), old: local('b') } });
    put('opencode.jsonc', { mcp: { db: { environment: { B: '2' } }, old: { enabled: false } } });
    rig.variables.OPENCODE_CONFIG = rig.put('custom.json', { mcp: { db: { environment: { C: '3' } } } });
    rig.put('app/.opencode/opencode.json', { mcp: { db: { environment: { A: '4' } } } });
    const { problems } = await importAll({ projects: [rig.project('app')] });

    assert.deepEqual([problems, services()], [[], ['db true', 'old false', 'db true']]);
    const [user, , project] = rig.store.current.services.map(({ connection }: any) => connection.env);
    assert.deepEqual(user, { A: '1', B: '2', C: '3' });
    assert.deepEqual(project, { A: '4', B: '2', C: '3' });
  });

  it('all give their rules, and an entry in two of them goes off once', async () => {
    put('opencode.json', { mcp: { db: local('a') } });
    put('opencode.jsonc', { mcp: { db: { timeout: 9000 } }, permission: { db_drop: 'deny' } });
    await importAll();
    const { switchedOff, notes } = await connect();
    assert.deepEqual([switchedOff, notes, await bypassed()], [['db'], [], []]);
    assert.deepEqual(rig.store.current.agents[0].block, ['db.drop']);
  });

  it('leave an entry on that a later one switches on', async () => {
    put('opencode.json', { mcp: { db: local('a') } });
    put('opencode.jsonc', { mcp: { db: { enabled: true } } });
    await importAll();
    const { switchedOff, notes } = await connect();
    assert.deepEqual(switchedOff, []);
    assert.match(notes[0], /stays directly reachable.*opencode\.jsonc switches it on/);
  });

  it('lie over the legacy config.json, whose switch does not undo theirs', async () => {
    const legacy = put('config.json', { mcp: { db: local('a', { enabled: true, environment: { A: '1', B: '1' } }) } });
    put('opencode.json', { mcp: { db: { environment: { B: '2' } } } });
    const original = read(legacy);
    await importAll();
    assert.deepEqual([services(), (await rig.plain('db')).env], [['db true'], { A: '1', B: '2' }]);
    const { switchedOff, notes } = await connect();
    assert.deepEqual([switchedOff, notes, await bypassed(), read(legacy)], [['db'], [], [], original]);
  });

  it('may be the legacy config.json alone, which Connect then edits', async () => {
    const legacy = put('config.json', { mcp: { db: local('a', { enabled: true }) } });
    await importAll();
    const { file, switchedOff } = await connect();
    assert.deepEqual([file, switchedOff, await bypassed()], [legacy, ['db'], []]);
  });

  it("may mix version 2's form with the first, each with its own switch", async () => {
    const file = put('opencode.json', {
      mcp: {
        first: local('a'),
        servers: { second: local('b', { timeout: { execution: 7 } }) },
        timeout: { startup: 1 },
      },
      permissions: [{ action: 'second_drop', resource: '*', effect: 'deny' }],
    });
    const original = read(file);
    assert.deepEqual([(await importAll()).problems, services()], [[], ['first true', 'second true']]);
    assert.deepEqual(rig.service('second').limits, { timeoutMs: 7 });

    await connect();
    const { mcp } = parse(read(file));
    assert.deepEqual([mcp.first.enabled, mcp.servers.second.disabled, await bypassed()], [false, true, []]);
    assert.deepEqual(rig.store.current.agents[0].block, ['second.drop']);

    put('opencode.json', parse(read(file).replace('"execution": 7', '"execution": 8')));
    await rig.call('client.disconnect', { client: 'opencode' });
    assert.deepEqual(parse(read(file)), parse(original.replace('"execution": 7', '"execution": 8')));
  });
});
