import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isJSONRPCErrorResponse, isJSONRPCResultResponse } from '@modelcontextprotocol/client';
import fc from 'fast-check';
import { Redactor } from '../../../src/activity/redactor';
import { lineSplitter } from '../../../src/platform/lines';
import { messagesIn } from '../../../src/upstream/process/frames';
import { isOrphaned } from '../../../src/upstream/process/orphans';
import { parsePs, parseStat } from '../../../src/upstream/process/table';
import { groupsUnder } from '../../../src/upstream/process/tree';
import { ServiceLog } from '../../../src/upstream/service-log';
import { eventually } from '../../support/eventually';
import { isRunning, MOCK_SERVER } from '../../support/mock';
import { newCaller, testPools } from '../../support/mock-pool';
import { holds } from '../../support/property';
import { scratchFolder } from '../../support/scratch-home';

const fixture = (name) => join(dirname(MOCK_SERVER), name);
const RAW = { transport: 'stdio', command: process.execPath, args: [fixture('mock-raw.mjs')] };

describe('process trees', () => {
  const newPool = testPools();

  it('ends grandchildren that ignore SIGTERM, and those in a group of their own', async () => {
    const t = newPool();
    const { service, journal } = t.stdio({ stubborn: true });
    await t.call(service, 'echo');
    const { pid, childPid } = journal.starts()[0];
    const pids = [pid, childPid, (await t.call(t.add(RAW), 'detach')).pid];
    assert.deepEqual(pids.map(isRunning), [true, true, true]);
    await t.pool.close();
    assert.deepEqual(pids.map(isRunning), [false, false, false]);
    assert.deepEqual(readdirSync(join(t.home, 'processes')), []);
  });

  it('ends what a crashed server leaves', async () => {
    const t = newPool();
    const { service, journal } = t.stdio({ stubborn: true });
    await assert.rejects(t.call(service, 'crash'));
    await eventually(() => assert.ok(!isRunning(journal.starts()[0].childPid)));
  });

  it("ends a killed hub's children, but not a live hub's, nor a stranger that has reused a pid", async () => {
    const t = newPool();
    const journals = [t.stdio({ stubborn: true }).journal, t.stdio({ stubborn: true }).journal];
    const host = spawn(process.execPath, [
      '--import',
      'tsx',
      fixture('mock-host.ts'),
      t.home,
      JSON.stringify(t.services),
    ]);
    let stranger;
    try {
      await once(host.stdout, 'data');
      const pids = journals.flatMap((journal) => [journal.starts()[0].pid, journal.starts()[0].childPid]);
      await t.pool.reapOrphans();
      assert.deepEqual(pids.filter(isRunning), pids);

      host.kill('SIGKILL');
      await once(host, 'exit');
      process.kill(pids[2], 'SIGKILL');
      stranger = spawn('sleep', ['60'], { detached: true });
      const record = JSON.parse(readFileSync(join(t.home, 'processes', `${pids[0]}.json`), 'utf8'));
      writeFileSync(
        join(t.home, 'processes', `${stranger.pid}.json`),
        JSON.stringify({ ...record, pid: stranger.pid }),
      );
      writeFileSync(join(t.home, 'processes', '1.json'), '');
      await t.pool.reapOrphans();
      assert.deepEqual([...pids, stranger.pid].filter(isRunning), [stranger.pid]);
      assert.deepEqual(readdirSync(join(t.home, 'processes')), []);
    } finally {
      host.kill('SIGKILL');
      stranger?.kill('SIGKILL');
    }
  });

  it("takes a group without a leader for ours only if a member dates from the hub's lifetime", () => {
    const record = { version: 1, boot: '', pid: 10, at: 100_000, written: 5000, owner: 2, thread: 0 } as const;
    const memberBorn = (born) => isOrphaned(record, 65_000, [{ pid: 11, parent: 1, group: 10, born }]);
    assert.deepEqual([100_500, 170_000, 900_000].map(memberBorn), [true, true, false]);
  });

  it('reads the process tables of Linux and macOS, and leaves zombies out', () => {
    const stat = (state) => `42 (a) b (c) ${state} 7 40 ${'0 '.repeat(16)}1234 0`;
    assert.deepEqual(
      [parseStat(stat('S')), parseStat(stat('Z'))],
      [{ pid: 42, parent: 7, group: 40, born: 12_340 }, undefined],
    );
    const listed = parsePs(
      '   42     7    40 Ss   Sat Jan  2 12:00:05 2027\n   43    42    40 Z    Sat Jan  2 12:00:06 2027\n',
    );
    assert.deepEqual(listed, [{ pid: 42, parent: 7, group: 40, born: Date.UTC(2027, 0, 2, 12, 0, 5) }]);
    const table = [
      [10, 2, 10],
      [11, 10, 10],
      [12, 11, 12],
      [13, 12, 12],
      [20, 2, 20],
    ];
    assert.deepEqual(
      groupsUnder(
        10,
        table.map(([pid, parent, group]) => ({ pid, parent, group, born: 0 }) as any),
      ),
      [10, 12],
    );
  });

  it('passes arguments intact to a shim on the PATH, which on Windows is a .cmd file', async () => {
    const t = newPool();
    const PATH = scratchFolder('Program Files');
    const run = `"${process.execPath}" "${MOCK_SERVER}"`;
    const [name, script] =
      process.platform === 'win32' ? ['shim.cmd', `@${run} %*`] : ['shim', `#!/bin/sh\n${run} "$@"`];
    writeFileSync(join(PATH, name), script, { mode: 0o755 });
    const args = ['two words', 'a&b|c', '"quoted"', '%PATH%', '$HOME', '`id`', '^', '\\', ''];
    const service = t.add({ transport: 'stdio', command: 'shim', args: ['{}', ...args], env: { PATH } });
    assert.deepEqual((await t.data(service, 'whoami')).args, args);
  });
});

describe("a server's output", () => {
  const newPool = testPools();

  it('may hold banners, log lines, split characters and a flood on stderr', async () => {
    const t = newPool();
    const { service } = t.stdio({ noisy: true });
    for (const text of ['é', '😀 日本']) assert.equal(await t.text(service, 'echo', { text }), text);
    assert.ok(t.pool.log(service.id).length <= 32 * 1024);
  });

  it('may be large or sloppy, but not beyond the limits', async () => {
    const t = newPool();
    assert.equal((await t.text(t.stdio().service, 'big', { bytes: 12_000_000 })).length, 12_000_000);
    const service = t.add(RAW);
    const { pid } = await t.call(service, 'ok');
    assert.deepEqual(await t.call(service, 'sloppy'), { fine: true });
    await assert.rejects(t.call(service, 'deep'), { code: 'limited', message: /deeper than 256/ });
    await assert.rejects(t.call(service, 'huge'), { code: 'limited', message: /more than 64 MiB/ });
    assert.deepEqual(await t.call(service, 'ok'), { pid });
  });

  it('may be late to read its roots, and still has them by the first call', async () => {
    const t = newPool();
    const { roots } = await t.call(t.add(RAW), 'roots', {}, { caller: newCaller({ project: scratchFolder() }) });
    assert.equal(roots?.length, 1);
  });

  it('is read only so fast when it floods', async () => {
    const t = newPool();
    const started = Date.now();
    await t.call(t.add(RAW), 'flood');
    await eventually(() => assert.ok(t.peer.notified.length > 2000));
    await sleep(300);
    // The allowance of each tenth of a second, and the rest of the chunk in which it ran out.
    assert.ok(t.peer.notified.length <= ((Date.now() - started) / 100 + 1) * 1300, String(t.peer.notified.length));
  });

  it('does not pile up requests for a server that has stopped reading', async () => {
    const t = newPool();
    const service = t.add(RAW);
    await t.call(service, 'deaf');
    const text = 'x'.repeat(33 * 2 ** 20);
    for (const name of ['ok', 'ok']) t.call(service, name, { text }).catch(() => {});
    await assert.rejects(t.call(service, 'ok'), { code: 'limited', message: /not reading/ });
  });

  it('gives the same messages however it is cut, and whatever lies between them', () => {
    const message = fc.record({
      jsonrpc: fc.constant('2.0'),
      id: fc.nat(),
      result: fc.record({ text: fc.string({ unit: 'grapheme' }) }),
    });
    const noise = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.json(),
      fc.constantFrom('{"jsonrpc":', 'got {"jsonrpc":"2.0","id":1}'),
    );
    return holds(
      fc.property(
        fc.array(fc.tuple(noise, message, fc.constantFrom('\n', '\r\n'))),
        fc.integer({ min: 1, max: 40 }),
        (lines, size) => {
          const bytes = Buffer.from(lines.map(([junk, sent, end]) => junk + end + JSON.stringify(sent) + end).join(''));
          const received: unknown[] = [];
          const feed = lineSplitter(
            (line) => received.push(...messagesIn(line)),
            () => assert.fail('too large'),
          );
          for (let start = 0; start < bytes.length; start += size) feed(bytes.subarray(start, start + size));
          assert.equal(JSON.stringify(received), JSON.stringify(lines.map(([, sent]) => sent)));
        },
      ),
    );
  });

  it('settles a call with any reply that bears its id', () => {
    const meta = fc.dictionary(
      fc.constantFrom('progressToken', 'io.modelcontextprotocol/serverInfo', 'io.modelcontextprotocol/related-task'),
      fc.jsonValue(),
    );
    const body = fc.oneof(
      fc.jsonValue(),
      fc.record({ _meta: fc.oneof(fc.jsonValue(), meta), code: fc.jsonValue(), message: fc.jsonValue() }),
    );
    return holds(
      fc.property(fc.record({ result: body, error: body, extra: body }, { requiredKeys: [] }), (fields) => {
        const [reply] = messagesIn(JSON.stringify({ jsonrpc: '2.0', id: 1, ...fields }));
        assert.ok(isJSONRPCResultResponse(reply) || isJSONRPCErrorResponse(reply));
      }),
    );
  });

  it('leaves no part of a secret in the log, wherever it is cut', () => {
    const redactor = new Redactor();
    redactor.learn('QQQQ-canary-QQQQ');
    return holds(
      fc.property(
        fc.integer({ min: 1, max: 60 }),
        fc.constantFrom('\n', ' ', ''),
        fc.integer({ min: 500, max: 9000 }),
        (gap, end, size) => {
          const log = new ServiceLog(redactor);
          const text = `${'.'.repeat(gap)}QQQQ-canary-QQQQ${end}`.repeat(4500);
          for (let start = 0; start < text.length; start += size) log.write(text.slice(start, start + size));
          assert.doesNotMatch(log.read(1e6), /Q/);
        },
      ),
      25,
    );
  });
});
