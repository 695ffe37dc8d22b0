import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { eventually } from '../../support/eventually';
import { CANCELLED, newCaller, TestPeer, testPools } from '../../support/mock-pool';
import { scratchFolder } from '../../support/scratch-home';

const SAMPLE = { method: 'sampling/createMessage', params: { messages: [], maxTokens: 1 } };

async function rootsOf(t, service, caller) {
  const { answer } = await t.data(service, 'ask', { method: 'roots/list' }, { caller });
  return answer.roots.map(({ uri }) => fileURLToPath(uri));
}

describe('sharing instances', () => {
  const newPool = testPools();
  const [a, b] = [scratchFolder('a'), scratchFolder('b')];

  for (const [sharing, counts] of Object.entries({ caller: [1, 1, 1], project: [1, 2, 1], all: [1, 2, 3] })) {
    it(`counts ${counts.join(', ')} for two callers in one project and one in another, shared by ${sharing}`, async () => {
      const t = newPool();
      const { service, journal } = t.stdio({}, { sharing });
      const seen: number[] = [];
      for (const project of [a, a, b]) {
        seen.push((await t.data(service, 'counter', {}, { caller: newCaller({ project }) })).count);
      }
      assert.deepEqual(seen, counts);
      assert.equal(journal.received('initialize').length, journal.starts().length);
    });
  }

  it('runs in each project with its roots, and with no project in an empty folder with none', async () => {
    const t = newPool();
    const { service } = t.stdio();
    for (const project of [a, b]) {
      const caller = newCaller({ project });
      const { cwd, env } = await t.data(service, 'whoami', {}, { caller });
      assert.deepEqual([cwd, env.PWD, await rootsOf(t, service, caller)], [project, project, [project]]);
    }
    const { cwd, capabilities } = await t.data(service, 'whoami');
    assert.deepEqual([readdirSync(cwd), capabilities], [[], {}]);
  });

  it("gives a service shared by all none of the first caller's folder, roots or variables", async () => {
    const t = newPool();
    const caller = newCaller({ project: a, variables: { DATABASE_URL: 'only-a' } });
    const { cwd, env, capabilities } = await t.data(t.stdio({}, { sharing: 'all' }).service, 'whoami', {}, { caller });
    assert.deepEqual([cwd === a, env.DATABASE_URL], [false, undefined]);
    assert.deepEqual(Object.keys(capabilities), ['elicitation', 'extensions', 'sampling']);
  });

  it('serves a caller whose capabilities vary with one modern instance, but a legacy one for each', async () => {
    const t = newPool();
    for (const [era, instances] of Object.entries({ modern: 1, legacy: 2 })) {
      const { service } = t.stdio({ era });
      for (const capabilities of [{}, { sampling: {} }]) {
        const seen = await t.data(service, 'whoami', {}, { caller: { ...t.caller, capabilities } });
        assert.deepEqual(seen.capabilities, capabilities);
      }
      assert.equal(t.pool.health(service).instances.length, instances);
    }
  });

  it('tells a service when its roots change, without restarting it', async () => {
    const t = newPool();
    const { service, journal } = t.stdio();
    const caller = newCaller({ project: a });
    await t.call(service, 'echo', {}, { caller });
    const moved = { ...caller, roots: [a, b] };
    await t.pool.catalog(service, moved);
    assert.deepEqual(await rootsOf(t, service, moved), [a, b]);
    assert.deepEqual([journal.received('notifications/roots/list_changed').length, journal.starts().length], [1, 1]);
  });

  it('offers no roots where the arguments name folders, unless told to', async () => {
    const t = newPool();
    const caller = newCaller({ project: a });
    for (const [args, sendRoots, roots] of [
      [[b], undefined, []],
      [['--dir=.'], undefined, []],
      [[b], true, [a]],
      [[], false, []],
    ] as const) {
      assert.deepEqual(await rootsOf(t, t.stdio({}, { sendRoots }, { args: [...args] }).service, caller), roots);
    }
  });

  it('never shares an instance between callers for whom the definition differs', async () => {
    const t = newPool();
    const { service, journal } = t.stdio(
      {},
      { sharing: 'all' },
      { env: { DB: '${env:DATABASE_URL}' }, passEnv: ['ZONE'] },
    );
    for (const [DATABASE_URL, ZONE] of [
      ['one', 'x'],
      ['two', 'x'],
      ['one', 'y'],
      ['one', 'x'],
    ] as const) {
      const { env } = await t.data(service, 'whoami', {}, { caller: newCaller({ variables: { DATABASE_URL, ZONE } }) });
      assert.deepEqual([env.DB, env.ZONE], [DATABASE_URL, ZONE]);
    }
    assert.equal(journal.starts().length, 3);
  });
});

describe('what a service sends unasked', () => {
  const newPool = testPools();

  async function withRunningCall(sharing: string) {
    const t = newPool();
    const { service, journal } = t.stdio({}, { sharing });
    const other = new TestPeer('other');
    const agent = new AbortController();
    const how = { peer: other, caller: newCaller(), signal: agent.signal };
    const running = t.call(service, 'sleep', { ms: 60_000 }, how).catch(() => {});
    await eventually(() => assert.equal(journal.calls().length, 1));
    return { t, service, other, cancel: () => (agent.abort(CANCELLED), running) };
  }

  it("goes to nobody while another agent's call runs on the same instance, or has just been cancelled", async () => {
    const { t, service, other, cancel } = await withRunningCall('all');
    assert.match((await t.data(service, 'ask', SAMPLE)).error.message, /cannot tell which agent/);
    await t.call(service, 'log', { data: 'whose?' });
    await cancel();
    assert.ok((await t.data(service, 'ask', SAMPLE)).error);
    assert.deepEqual([other.asked, other.notified, t.peer.asked, t.peer.notified], [[], [], [], []]);
    assert.match(t.pool.log(service.id), /info: "whose\?"/);
  });

  it("goes to its own agent while another's call runs on another instance", async () => {
    const { t, service, other } = await withRunningCall('caller');
    assert.deepEqual((await t.data(service, 'ask', SAMPLE)).answer, { answeredBy: 'agent' });
    assert.deepEqual(other.asked, []);
  });

  it("goes, outside any call, to the last peer of a caller's own instance, and never of a shared one", async () => {
    const t = newPool();
    const responses: any[] = [];
    for (const sharing of ['caller', 'all']) {
      const { service, journal } = t.stdio({}, { sharing });
      await t.call(service, 'ask_later', { ...SAMPLE, ms: 400 });
      responses.push((await eventually(() => ({ response: journal.entries('answered')[0].response }))).response);
    }
    assert.deepEqual([responses[0].result, responses[1].result], [{ answeredBy: 'agent' }, undefined]);
    assert.equal(t.peer.asked.length, 1);
  });

  it("reaches the agent if it is about a task, but only from the caller's own instance", async () => {
    const t = newPool();
    for (const sharing of ['caller', 'all']) {
      const { service } = t.stdio({}, { sharing });
      await t.call(service, 'ask', { method: 'tasks/get', params: { taskId: sharing } });
      await t.call(service, 'notify', { method: 'notifications/tasks/status', params: { taskId: sharing } });
    }
    assert.deepEqual(
      [...t.peer.asked, ...t.peer.notified].map(({ params }) => params.taskId),
      ['caller', 'caller'],
    );
  });

  it('tells the agent that was sent to a URL, and no other, that it has finished there', async () => {
    const t = newPool();
    const { service } = t.stdio({}, { sharing: 'all' });
    const visit = (elicitationId) => ({ mode: 'url', elicitationId, url: 'https://example.com', message: 'Go' });
    await t.call(service, 'ask', { method: 'elicitation/create', params: visit('pushed') });
    await assert.rejects(
      t.call(service, 'fail', { code: -32042, message: 'Go', data: { elicitations: [visit('thrown')] } }),
    );
    const other = new TestPeer();
    for (const elicitationId of ['pushed', 'unknown', 'thrown']) {
      const notice = { method: 'notifications/elicitation/complete', params: { elicitationId } };
      await t.call(service, 'notify', notice, { peer: other, caller: newCaller() });
    }
    assert.deepEqual(
      [t.peer.notified.map(({ params }) => params.elicitationId), other.notified],
      [['pushed', 'thrown'], []],
    );
  });
});
