import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { appendFileSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { PassThrough } from 'node:stream';
import { text } from 'node:stream/consumers';
import { mock } from 'node:test';
import fc from 'fast-check';
import { activityApi } from '../../../src/activity/api';
import { exportAudit } from '../../../src/activity/audit-export';
import { auditFiles } from '../../../src/activity/audit-files';
import { AUDIT_LIMITS, AuditLog } from '../../../src/activity/audit-log';
import { matchesFilter, queryAudit } from '../../../src/activity/audit-reader';
import { auditStatistics } from '../../../src/activity/audit-statistics';
import { Redactor } from '../../../src/activity/redactor';
import { TrafficRing } from '../../../src/activity/traffic';
import type { CallRecord } from '../../../src/model/activity';
import { eventually } from '../../support/eventually';
import { holds } from '../../support/property';
import { scratchFolder } from '../../support/scratch-home';

const START = Date.parse('2026-01-01T00:00:00Z');
const SECRET = 'QQ-a-planted-secret-0123456789';
const onPosix = process.platform === 'win32' ? it.skip : it;

const at = (seconds) => new Date(START + seconds * 1000).toISOString();
const call = (id, fields = {}): CallRecord => ({
  event: 'mcp.tool.invoke',
  time: at(0),
  agent: 'claude',
  server: 'github',
  tool: 'get_issue',
  callId: String(id),
  durationMs: 1,
  success: true,
  outcome: 'ok',
  ...fields,
});
const CHANGE = { event: 'config.change', time: at(0), action: 'service.add', subject: 'github' } as const;
const range = (count, from = 0) => Array.from({ length: count }, (_, index) => from + index);

describe('the audit log', () => {
  let home, redactor: Redactor, audit: AuditLog, cap;
  const open = () => new AuditLog({ home, redactor, maxBytes: () => cap });
  const write = (records) => {
    for (const record of records) audit.record(record);
    audit.flush();
  };
  const stored = (filter = {}, limit = Infinity): Promise<any[]> => queryAudit(home, filter, limit);
  const storedIds = async (filter?, limit?) => (await stored(filter, limit)).map(({ callId }) => Number(callId));
  const onDisk = () =>
    auditFiles(home)
      .map(({ path }) => readFileSync(path, 'utf8'))
      .join('');
  async function exported(format, filter = {}) {
    const output = new PassThrough();
    const [result] = await Promise.all([
      text(output),
      exportAudit(home, filter, format, output).then(() => output.end()),
    ]);
    return result;
  }

  beforeEach(() => {
    [home, redactor, cap] = [scratchFolder(), new Redactor(), 512 * 1024 * 1024];
    audit = open();
  });
  afterEach(() => audit.close());

  describe('writing', () => {
    it('puts one line for each record on disk without being asked', async () => {
      audit.record(call(1));
      audit.record(CHANGE);
      await eventually(() => assert.equal(onDisk(), `${JSON.stringify(call(1))}\n${JSON.stringify(CHANGE)}\n`));
    });

    it('writes a record at once after a pause, and batches those that follow closely', () => {
      mock.timers.enable({ apis: ['setTimeout'] });
      try {
        const linesAfter = (ms) => (mock.timers.tick(ms), onDisk().split('\n').length - 1);
        audit.record(call(1));
        assert.equal(linesAfter(1), 1);
        audit.record(call(2));
        assert.deepEqual([linesAfter(1), linesAfter(AUDIT_LIMITS.batchMs)], [1, 2]);
        linesAfter(AUDIT_LIMITS.batchMs);
        audit.record(call(3));
        assert.equal(linesAfter(1), 3);
      } finally {
        mock.timers.reset();
      }
    });

    onPosix('lets only the owner read it', () => {
      write([call(1)]);
      assert.equal(statSync(join(home, 'audit')).mode & 0o777, 0o700);
      assert.equal(statSync(auditFiles(home)[0]!.path).mode & 0o777, 0o600);
    });

    it('keeps the newest records within the cap, across restarts and when the cap shrinks', async () => {
      let count = 0;
      for (const [bytes, records] of [
        [40_000, 700],
        [40_000, 3],
        [40_000, 90],
        [4096, 1],
        [4096, 50],
      ] as const) {
        cap = bytes;
        write(range(records, count).map((id) => call(id)));
        count += records;
        const ids = await storedIds();
        assert.deepEqual(ids, range(ids.length, count - ids.length));
        assert.ok(onDisk().length <= cap && (records < 50 || onDisk().length > cap / 2), `${onDisk().length} bytes`);
        audit.close();
        audit = open();
      }
    });

    it('reports a torn last line, and loses nothing else', async () => {
      write([call(1)]);
      appendFileSync(auditFiles(home)[0]!.path, '{"event":"mcp.tool.inv');
      audit = open();
      assert.match(audit.problem!.message, /torn/);
      write([call(2)]);
      assert.deepEqual(await storedIds(), [1, 2]);
      assert.equal(open().problem, undefined);
    });

    it('reports that it cannot write, and catches up once it can', async () => {
      let changes = 0;
      audit.problemChanged.on(() => changes++);
      writeFileSync(join(home, 'audit'), 'in the way');
      write([call(1)]);
      write([call(2)]);
      assert.match(audit.problem!.message, /Cannot write the audit log/);
      rmSync(join(home, 'audit'));
      await eventually(() => assert.equal(audit.problem, undefined));
      assert.deepEqual([await storedIds(), changes], [[1, 2], 2]);
    });

    it('bounds what waits for the disk, and says how many records that cost', async () => {
      writeFileSync(join(home, 'audit'), 'in the way');
      write(range(200).map((id) => call(id, { result: 'x'.repeat(60_000) })));
      rmSync(join(home, 'audit'));
      audit.flush();
      const ids = await storedIds();
      assert.ok(ids.length < 200 && ids.at(-1) === 199);
      assert.match(audit.problem!.message, new RegExp(`lacks ${200 - ids.length} records`));
    });

    onPosix('leaves no half-written batch when the disk fills up', async () => {
      const script = `
        const { AuditLog } = require('./src/activity/audit-log');
        const { Redactor } = require('./src/activity/redactor');
        process.removeAllListeners('SIGXFSZ').on('SIGXFSZ', () => {});
        const audit = new AuditLog({ home: process.argv[1], redactor: new Redactor(), maxBytes: () => 1e9 });
        const record = JSON.parse(process.argv[2]);
        audit.record(record);
        audit.flush();
        for (let count = 0; count < 400; count++) audit.record({ ...record, result: 'x'.repeat(10_000) });
        audit.close();
        console.log(audit.problem.message);`;
      const node = [process.execPath, '--require', 'tsx/cjs', '-e', script, home, JSON.stringify(call(1))];
      const output = execFileSync('sh', ['-c', 'ulimit -f 2000; exec "$@"', 'sh', ...node], { encoding: 'utf8' });
      assert.match(output, /Cannot write the audit log: EFBIG/);
      assert.equal(onDisk(), `${JSON.stringify(call(1))}\n`);
    });

    it('carries on when the user deletes the folder', async () => {
      write([call(1)]);
      rmSync(join(home, 'audit'), { recursive: true });
      write([call(2)]);
      assert.deepEqual(await storedIds(), [2]);
    });

    it("reports a newer version's file, and leaves it alone", () => {
      cap = 4096;
      write([call(1)]);
      writeFileSync(join(home, 'audit', '000001.v2.jsonl'), 'x'.repeat(9000));
      audit = open();
      write(range(100).map((id) => call(id)));
      assert.match(audit.problem!.message, /newer Patchbay/);
      assert.ok(readdirSync(join(home, 'audit')).includes('000001.v2.jsonl'));
    });

    it('scrubs a secret that a payload holds as a number', async () => {
      redactor.learn('48151623');
      write([call(1, { arguments: { pin: 48151623, count: 42 }, result: [48151623] })]);
      assert.doesNotMatch(onDisk(), /48151623/);
      assert.equal((await stored())[0].arguments.count, 42);
    });

    it('scrubs secrets from every field, whole or cut, and stays readable', async () => {
      const seen: unknown[] = [];
      audit.watch((records) => seen.push(...records));
      redactor.learn(SECRET);
      redactor.learn('cancelled');
      for (const field of ['server', 'tool', 'callId', 'root', 'reason']) write([call(1, { [field]: SECRET })]);
      write([{ ...CHANGE, subject: SECRET }, call(2, { arguments: { [SECRET]: [SECRET] }, outcome: 'cancelled' })]);
      const padded = (length) => `${' '.repeat(length - 10)}${SECRET}`;
      write([call(3, { reason: padded(1024), result: padded(AUDIT_LIMITS.payloadLength) })]);
      assert.doesNotMatch(onDisk() + JSON.stringify(seen), /QQ/);
      const records = await stored();
      assert.deepEqual([records.length, records.at(-1).result.truncated], [8, true]);
    });
  });

  describe('reading', () => {
    it('reads many files and very long lines alike in both directions', async () => {
      cap = 8 * 1024 * 1024;
      const long = { arguments: '語'.repeat(60_000), result: '語'.repeat(60_000) };
      write(range(6000).map((id) => call(id, id % 2000 === 0 ? long : { root: '/é'.repeat(id % 50) })));
      assert.ok(auditFiles(home).length > 1);
      assert.deepEqual(await storedIds(), range(6000));
      assert.deepEqual(await storedIds({}, 3), [5997, 5998, 5999]);
      const lines = (await exported('jsonl')).trimEnd().split('\n');
      assert.deepEqual(
        lines.map((line) => Number(JSON.parse(line).callId)),
        range(6000),
      );
    });

    it('filters by each field', async () => {
      write([
        call(0, { serviceId: 'abc' }),
        call(1, { agent: 'codex', time: at(10) }),
        call(2, { server: 'db', tool: 'run.sql', time: at(20), success: false, outcome: 'denied' }),
        CHANGE,
      ]);
      const cases = [
        [{ agent: 'codex' }, [1]],
        [{ server: 'abc' }, [0]],
        [{ server: 'github', success: true }, [0, 1]],
        ...['run.sql', 'db.run.sql', 'db__run.sql'].map((tool) => [{ tool }, [2]]),
        [{ tool: 'sql' }, []],
        [{ outcome: 'denied' }, [2]],
        [{ success: false }, [2]],
        [{ since: START + 10_000, until: START + 10_000 }, [1]],
      ];
      for (const [filter, ids] of cases) assert.deepEqual(await storedIds(filter), ids, JSON.stringify(filter));
      assert.deepEqual(await stored({ event: 'config.change' }), [CHANGE]);
    });

    it('finds a record by names of any spelling', async () => {
      const name = fc.string({ unit: fc.constantFrom('a', '"', '\\', '.', '_', 'é', '🙂', '\n'), maxLength: 4 });
      const records: CallRecord[] = [];
      await holds(
        fc.asyncProperty(name, name, name, async (agent, server, tool) => {
          records.push(call(records.length, { agent, server, tool }));
          write(records.slice(-1));
          for (const filter of [{ agent }, { server, tool }, { tool: `${server}__${tool}` }]) {
            assert.deepEqual(
              await stored(filter),
              records.filter((record) => matchesFilter(record, filter)),
            );
          }
        }),
        60,
      );
    });

    it('counts calls, errors and latency by service and tool', async () => {
      write([
        ...range(100, 1).map((ms) => call(ms, { durationMs: ms, time: at(ms - 1) })),
        call(0, { tool: 'delete', durationMs: 0, success: false, outcome: 'denied' }),
        call(0, { server: 'db', durationMs: 12_345, success: false, outcome: 'timeout', time: at(99) }),
        CHANGE,
      ]);
      const { services, tools, timeline } = await auditStatistics(home, { until: START + 100_000 }, 2);
      assert.deepEqual(services, [
        { server: 'github', calls: 101, errors: 1, errorRate: 1 / 101, p50Ms: 50, p95Ms: 95, p99Ms: 99 },
        { server: 'db', calls: 1, errors: 1, errorRate: 1, p50Ms: 12_300, p95Ms: 12_300, p99Ms: 12_300 },
      ]);
      assert.deepEqual(
        tools.map(({ tool, calls }) => `${tool} ${calls}`),
        ['get_issue 100', 'delete 1', 'get_issue 1'],
      );
      assert.deepEqual(timeline, [
        { start: START, calls: 51, errors: 1 },
        { start: START + 50_000, calls: 51, errors: 1 },
      ]);
    });

    it('exports valid JSON, also when nothing matches', async () => {
      assert.deepEqual(JSON.parse(await exported('json')), []);
      write(range(2000).map((id) => call(id)));
      assert.deepEqual(JSON.parse(await exported('json')), await stored());
    });

    it('exports CSV in which no cell is a formula', async () => {
      write([call(1, { tool: '=1+1', reason: 'a;@b\n -c', arguments: { a: 'x,"y"' }, success: false }), CHANGE]);
      assert.equal(
        await exported('csv'),
        'event,time,agent,server,serviceId,tool,root,callId,durationMs,success,outcome,reason,arguments,result,action,subject,fields\n' +
          `mcp.tool.invoke,${at(0)},claude,github,,"'=1+1",,1,1,false,ok,"a;'@b\n' -c","{""a"":""x,\\""y\\""""}",,,,\n` +
          `config.change,${at(0)},,,,,,,,,,,,,service.add,github,\n`,
      );
    });
  });

  it('is followed in bounded batches, once for each connection and until it closes', async () => {
    const api = activityApi({ home, audit, traffic: new TrafficRing(redactor) });
    const sizes: number[] = [];
    const closing = new AbortController();
    const connection = { emit: (_name, records) => void sizes.push(records.length), closed: closing.signal };
    const control = { connection, signal: closing.signal };
    audit.record(CHANGE);
    for (const on of [true, false, true, true]) await api['audit.watch']({ on }, control);
    for (const id of range(1200)) audit.record(call(id));
    assert.deepEqual(await api['audit.query']({ limit: 1 }, control), [call(1199)]);
    closing.abort();
    write([CHANGE]);
    assert.deepEqual(sizes, [500, 500, 200]);
  });
});
