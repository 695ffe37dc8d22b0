import assert from 'node:assert/strict';
import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { callBackOff, listBackOff } from '../../../src/upstream/failures';
import { timingsFrom } from '../../../src/upstream/timings';
import { eventually } from '../../support/eventually';
import { isRunning, mockStdio } from '../../support/mock';
import { newCaller, TestPeer, testPools } from '../../support/mock-pool';
import { scratchFolder } from '../../support/scratch-home';

const gone = (pid) => eventually(() => assert.ok(!isRunning(pid), `${pid} still runs`));

describe('starting and ending instances', () => {
  const newPool = testPools();

  it('starts nothing until asked, and once for 50 cold calls', async () => {
    const t = newPool();
    const { service, journal } = t.stdio();
    assert.equal(await t.pool.catalog(service, t.caller), undefined);
    assert.deepEqual([t.pool.health(service).state, t.pool.processCount, t.pool.inUse], ['sleeping', 0, false]);
    const texts = Array.from({ length: 50 }, (_, n) => `call ${n}`);
    assert.deepEqual(await Promise.all(texts.map((text) => t.text(service, 'echo', { text }))), texts);
    const [start, ...others] = journal.starts();
    assert.deepEqual(others, []);
    const instances = [{ pid: start.pid, project: undefined, runningCalls: 0 }];
    assert.deepEqual(t.pool.health(service), { state: 'running', missing: [], instances });
    assert.equal(t.pool.inUse, true);
  });

  it('leaves no process when a service is disabled at any point of its start', async () => {
    const t = newPool();
    const { service, journal } = t.stdio({ startDelayMs: 60_000 });
    for (const reached of [async () => {}, () => sleep(1), () => eventually(() => assert.ok(journal.starts()[0]))]) {
      t.update(service, { enabled: true });
      const failed = assert.rejects(t.call(service, 'echo'), /disabled/);
      await reached();
      t.update(service, { enabled: false });
      await failed;
    }
    await eventually(() => assert.equal(t.pool.processCount, 0));
    for (const { pid } of journal.starts()) assert.ok(!isRunning(pid));
    assert.equal(t.pool.health(service).state, 'disabled');
  });

  it('keeps a used process while its caller is connected, and ends it when the caller leaves', async () => {
    const t = newPool({ idleTimeoutMs: 20, lingerMs: 20 });
    const { service } = t.stdio();
    const { pid } = await t.data(service, 'whoami');
    await sleep(150);
    assert.equal((await t.data(service, 'whoami')).pid, pid);
    const last = t.text(service, 'sleep', { ms: 100 });
    t.pool.release(t.caller.key);
    assert.equal(await last, 'slept');
    await gone(pid);
    assert.deepEqual([t.pool.health(service).state, t.pool.inUse], ['sleeping', false]);
  });

  it('lets a shared process fall idle once its last user has left', async () => {
    const t = newPool({ idleTimeoutMs: 20 });
    const { service } = t.stdio({}, { sharing: 'all' });
    const other = newCaller();
    const { pid } = await t.data(service, 'whoami');
    await t.call(service, 'echo', {}, { caller: other });
    t.pool.release(t.caller.key);
    await sleep(100);
    assert.ok(isRunning(pid));
    t.pool.release(other.key);
    await gone(pid);
  });

  it('never cuts a running call for idleness, and is not kept awake by health checks', async () => {
    const t = newPool();
    const { service, journal } = t.stdio({}, { limits: { idleTimeoutMs: 100, keepWhileConnected: false } });
    assert.equal(await t.text(service, 'sleep', { ms: 400 }), 'slept');
    await eventually(() => assert.equal(t.pool.health(service).state, 'sleeping'));
    await gone(journal.starts()[0].pid);
    assert.deepEqual([journal.calls(), journal.starts().length], [['sleep'], 1]);
  });

  it('closes an idle remote session', async () => {
    const t = newPool({ idleTimeoutMs: 50 });
    const { service, journal } = await t.mock({ transport: 'http' });
    await t.call(service, 'echo');
    await eventually(() => assert.equal(journal.entries('deleted').length, 1));
  });

  it('reads the idle time-out from MCP_CLIENT_IDLE_TIMEOUT_MS', () => {
    const idle = (value) => timingsFrom({ MCP_CLIENT_IDLE_TIMEOUT_MS: value }).idleTimeoutMs;
    assert.deepEqual(['1500', undefined, '', 'soon', '-1', '1e99'].map(idle), [1500, ...Array(5).fill(300_000)]);
  });

  it('ends an instance that only listed, and hands a lingering one to the first call', async () => {
    const brief = newPool({ lingerMs: 20 });
    const listed = brief.stdio();
    await brief.pool.discover(listed.service, brief.caller);
    assert.equal(brief.pool.inUse, false);
    await gone(listed.journal.starts()[0].pid);

    const t = newPool();
    const { service, journal } = t.stdio();
    await t.pool.discover(service, t.caller);
    await t.call(service, 'echo');
    assert.equal(journal.starts().length, 1);
  });

  it('starts one process for 200 callers that only list', async () => {
    const t = newPool();
    const { service, journal } = t.stdio();
    const callers = Array.from({ length: 200 }, () => newCaller());
    await Promise.all(callers.map((caller) => t.pool.discover(service, caller)));
    for (const caller of callers) assert.ok(await t.pool.catalog(service, caller));
    assert.equal(journal.starts().length, 1);
  });

  it('restarts only what a change touches, and lets running calls finish', async () => {
    const t = newPool();
    const [edited, renamed, removed] = [t.stdio().service, t.stdio().service, t.stdio().service];
    const pids = () => Promise.all(t.services.map(async (service) => (await t.data(service, 'whoami')).pid));
    const before = await pids();
    const running = t.text(edited, 'sleep', { ms: 200 });
    t.update(edited, { connection: mockStdio({ name: 'edited' }) });
    t.update(renamed, { slug: 'renamed', description: 'New', limits: { timeoutMs: 99_000 } });
    t.sync(t.services.filter(({ id }) => id !== removed.id));
    const after = await pids();
    assert.deepEqual([after[0] === before[0], after[1] === before[1], await running], [false, true, 'slept']);
    await Promise.all([gone(before[0]), gone(before[2])]);
    await assert.rejects(t.call(removed, 'echo'), { code: 'not-found' });
  });

  it('tells a call that a restart or the end of the hub has cut it off', async () => {
    const t = newPool();
    const { service, journal } = t.stdio();
    for (const [count, stop] of [[1, () => t.pool.restart(service.id)] as const, [2, () => t.pool.close()] as const]) {
      const cut = assert.rejects(t.call(service, 'sleep', { ms: 60_000 }), { code: 'interrupted', message: /unknown/ });
      await eventually(() => assert.equal(journal.calls().length, count));
      await stop();
      await cut;
      assert.equal(t.pool.processCount, 0);
    }
    await assert.rejects(t.call(service, 'echo'), { code: 'unavailable' });
  });

  it('probes a draft and leaves nothing behind', async () => {
    const t = newPool();
    const { service, journal } = t.stdio({ tools: ['one'] });
    assert.equal((await t.pool.probe({ ...service, id: 'draft' }, t.caller)).tools.length, 1);
    assert.deepEqual(readdirSync(join(t.home, 'work')), []);
    assert.equal((await t.pool.probe(service, t.caller)).tools.length, 1);
    assert.deepEqual(
      journal.starts().filter(({ pid }) => isRunning(pid)),
      [],
    );
    assert.equal(await t.pool.catalog(service, t.caller), undefined);
  });
});

describe('failing services', () => {
  const newPool = testPools();

  it('reports a crash with its stderr, never resends the call, and reconnects on the next', async () => {
    const t = newPool();
    const { service, journal } = t.stdio({}, { limits: { retries: 3 } });
    const message = /outcome is unknown: it exited with code 1\. Its last output:\ncrashing as asked$/;
    await assert.rejects(t.call(service, 'crash'), { code: 'upstream', message });
    const { state, error } = t.pool.health(service);
    assert.equal(state, 'failed');
    assert.match(error!, /exited with code 1[^]*crashing as asked/);
    await t.call(service, 'echo');
    assert.deepEqual(journal.calls(), ['crash', 'echo']);
    assert.equal(t.pool.health(service).error, undefined);
    assert.match(t.pool.log(service.id), /Started as process[^]*crashing as asked[^]*exited with code 1[^]*Started/);
  });

  it('serves a call that finds its process already dead', async () => {
    const t = newPool();
    const { service } = t.stdio();
    const { pid } = await t.data(service, 'whoami');
    process.kill(pid, 'SIGKILL');
    // Without yielding, so that the pool has not heard of it.
    while (process.platform === 'linux' && isRunning(pid));
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 200);
    assert.notEqual((await t.data(service, 'whoami')).pid, pid);
  });

  it('never resends a call that went out together with one that could not be written', async () => {
    const t = newPool();
    const { service, journal } = t.stdio();
    await t.call(service, 'echo');
    const calls = [t.call(service, 'crash'), t.call(service, 'echo', { text: 'x'.repeat(8_000_000) })];
    await Promise.all(calls.map((call) => assert.rejects(call, /outcome is unknown/)));
    assert.deepEqual(journal.calls(), ['echo', 'crash']);
  });

  it('does not start a failing service for every list, and forgets that on a restart', async () => {
    const t = newPool();
    const flag = join(scratchFolder(), 'broken');
    writeFileSync(flag, '');
    const { service, journal } = t.stdio({ crashIfExists: flag });
    for (let list = 0; list < 10; list++) {
      await assert.rejects(
        t.pool.discover(service, newCaller()),
        /mock1 could not start: it exited with code 1[^]*told to crash/,
      );
    }
    assert.equal(journal.starts().length, 1);
    assert.equal((await t.pool.check(service, t.caller)).status, 'warning');
    rmSync(flag);
    await t.pool.restart(service.id);
    assert.ok(await t.pool.discover(service, t.caller));
  });

  it('reports why a modern service failed to start, not that it turned down the old greeting', async () => {
    const t = newPool();
    const { service, journal } = t.stdio({ era: 'modern', ignoring: ['server/discover'] });
    const failed = assert.rejects(t.call(service, 'echo'), /could not start: it was ended by SIGKILL/);
    await eventually(() => assert.ok(journal.received('server/discover')[0]));
    process.kill(journal.starts()[1].pid, 'SIGKILL');
    await failed;
  });

  it('backs off further with each failure, up to a limit', () => {
    assert.deepEqual([1, 2, 3, 4, 99].map(callBackOff), [0, 250, 500, 1000, 30_000]);
    assert.deepEqual([1, 2, 99].map(listBackOff), [5000, 10_000, 300_000]);
  });

  it('gives up on a start that never answers, and ends its process', async () => {
    const t = newPool();
    const { service } = t.stdio({ hang: true }, { limits: { startTimeoutMs: 300 } });
    await assert.rejects(t.call(service, 'echo'), {
      code: 'timeout',
      message: /^mock1 could not start: no answer within 0.3 s/,
    });
    await eventually(() => assert.equal(t.pool.processCount, 0));
  });

  it('keeps the failure of a start whose caller has left meanwhile', async () => {
    const t = newPool();
    const { service, journal } = t.stdio({ hang: true });
    const failed = assert.rejects(t.pool.discover(service, t.caller));
    await eventually(() => assert.ok(journal.received('initialize')[0]));
    t.pool.release(t.caller.key);
    process.kill(journal.starts()[0].pid, 'SIGKILL');
    await failed;
    assert.equal(t.pool.health(service).state, 'failed');
  });

  it('resets the time-out on progress, and keeps the instance after one slow call', async () => {
    const t = newPool();
    const { service, journal } = t.stdio({}, { limits: { timeoutMs: 700 } });
    assert.equal(await t.text(service, 'sleep', { ms: 1000, progressEveryMs: 20 }), 'slept');
    await assert.rejects(t.call(service, 'sleep', { ms: 60_000 }), { code: 'timeout' });
    await t.call(service, 'echo');
    assert.deepEqual([journal.starts().length, journal.entries('cancelled').length], [1, 1]);
  });

  for (const era of ['legacy', 'modern']) {
    it(`replaces a ${era} instance that fails the probe after a time-out`, async () => {
      const t = newPool({ probeMs: 100 });
      const { service } = t.stdio({ era });
      const { pid } = await t.data(service, 'whoami');
      t.update(service, { limits: { timeoutMs: 100 } });
      await assert.rejects(t.call(service, 'freeze'), { code: 'timeout' });
      t.update(service, { limits: {} });
      assert.notEqual((await t.data(service, 'whoami')).pid, pid);
      await gone(pid);
    });
  }

  for (const staleStatus of [404, 400]) {
    it(`renews a session that the service answers ${staleStatus} for`, async () => {
      const t = newPool();
      const { service, journal } = await t.mock({ transport: 'http', staleStatus });
      await t.call(service, 'forget_sessions');
      assert.deepEqual(await Promise.all(['a', 'b'].map((text) => t.text(service, 'echo', { text }))), ['a', 'b']);
      assert.deepEqual([journal.calls().length, journal.received('initialize').length], [3, 2]);
      assert.equal(t.pool.health(service).error, undefined);
    });
  }

  for (const kind of [{ transport: 'http' }, { transport: 'http', era: 'modern' }, { transport: 'sse' }]) {
    it(`fails a call whose ${JSON.stringify(kind)} server dies, and resumes subscriptions when it is back`, async () => {
      const t = newPool();
      const first = await t.remote(kind);
      const service = t.add(first.connection);
      const watcher = new TestPeer();
      await t.pool.subscribe(service, t.caller, 'mock://note', watcher);
      await assert.rejects(t.call(service, 'crash'), { code: 'upstream', message: /outcome is unknown/ });
      await assert.rejects(t.call(service, 'echo'), /ECONNREFUSED/);
      await t.remote({ ...kind, port: first.port });
      await eventually(async () => {
        await t.call(service, 'touch', { uri: 'mock://note' });
        assert.ok(watcher.notified[0]);
      });
    });
  }

  it('brings a subscribed process back by itself, until the subscriber is forgotten', async () => {
    const t = newPool({ idleTimeoutMs: 20 });
    const { service, journal } = t.stdio();
    await t.pool.subscribe(service, t.caller, 'mock://note', t.peer);
    process.kill(journal.starts()[0].pid, 'SIGKILL');
    await eventually(() => assert.equal(journal.received('resources/subscribe').length, 2));
    await sleep(100);
    assert.equal(t.pool.health(service).state, 'running');
    t.pool.forgetPeer(t.peer);
    await gone(journal.starts()[1].pid);
  });

  it('says that a service needs a sign-in or has refused its token', async () => {
    const t = newPool();
    const { connection } = await t.remote({ requireHeaders: { authorization: 'Bearer right' } });
    const open = t.add(connection);
    await assert.rejects(t.pool.discover(open, t.caller), { code: 'needs-sign-in' });
    assert.equal(t.pool.health(open).state, 'needs-sign-in');
    await assert.rejects(t.call(t.add({ ...connection, auth: { type: 'bearer', token: 'wrong' } }), 'echo'), /401/);
    await t.call(t.add({ ...connection, auth: { type: 'bearer', token: 'right' } }), 'echo');
  });
});
