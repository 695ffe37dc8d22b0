import assert from 'node:assert/strict';
import { existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redactor } from '../../../src/activity/redactor';
import { HubLog, logFile } from '../../../src/control/hub-log';
import { Restarts } from '../../../src/control/restarts';
import { eventually } from '../../support/eventually';
import { buildDist, ended, Stage } from '../../support/hosting';
import { isRunning } from '../../support/mock';
import { scratchFolder } from '../../support/scratch-home';

describe('hosting', () => {
  let stage: Stage;
  beforeEach(async () => (stage = new Stage(await buildDist())));
  afterEach(() => stage.end());

  const lives = () => stage.journal('opened', 'closed').map(({ event, host }) => `${event} ${host}`);
  const hostedBy = (link, host) => eventually(async () => assert.equal((await link.status()).host, host));
  // Several of the hub's reviews of whether to stop. Only for showing that something does not happen.
  const aWhile = () => sleep(400);

  describe('among windows', () => {
    it('gives ten starters one hub, goes on when the first closes, and yields to a newer version', async () => {
      const windows = Array.from({ length: 10 }, () => stage.host('window'));
      await Promise.all(windows.map((window) => window.hear(({ state }) => state === 'attached')));
      const [first, ...others] = windows.toSorted((a, b) => Number(b.last.hosting) - Number(a.last.hosting));
      assert.deepEqual(lives(), ['opened window']);
      assert.equal(windows.filter(({ last }) => last.hosting).length, 1);

      assert.equal(await first!.end(), 0);
      await eventually(() => assert.equal(others.filter(({ heard }) => heard.length === 3).length, 9));
      assert.equal(others.filter(({ last }) => last.hosting).length, 1);

      const newer = await stage.hosting('window', await buildDist({ version: '99.0.0' }));
      const { pid, version } = await (await stage.started('window')).status();
      assert.deepEqual([pid, version], [newer.child.pid, '99.0.0']);
      // Each hub has closed before the next one opens.
      assert.ok(
        lives().every((life, index) => life.startsWith(index % 2 ? 'closed' : 'opened')),
        lives().join(),
      );
    });

    it('opens no hub until the old one is done, and then runs the calls that waited, once', async () => {
      const first = await stage.started('window');
      const second = await stage.started('window');
      const events: unknown[] = [];
      second.on('changed', (event) => events.push(event));
      stage.set('slow-close');
      const closed = first.close();
      await stage.noted('closing');
      const update = second.call('settings.update', {});
      const late = stage.link('window').start();
      await aWhile();
      assert.deepEqual(lives(), ['opened window']);

      stage.clear('slow-close');
      await Promise.all([closed, update, late, second.tool('emit')]);
      assert.deepEqual(lives(), ['opened window', 'closed window', 'opened window']);
      assert.deepEqual(
        stage.journal('updated').map(({ id }) => id),
        [(await second.status()).id],
      );
      assert.equal(events.length, 1);
    });

    it('lets a running call finish when the host closes, and says so of one that does not', async () => {
      const first = await stage.started('window');
      const second = await stage.started('window');
      const quick = second.tool('wait', { file: 'go' });
      const cutOff = assert.rejects(second.tool('wait', { file: 'never' }), { code: 'interrupted' });
      await stage.noted('called', 2);
      const closed = first.close();
      await stage.noted('closing');
      stage.set('go');
      assert.deepEqual(await quick, { waited: true });
      await Promise.all([cutOff, closed, second.status()]);
      assert.equal(stage.journal('called').length, 2);
    });

    it('takes over after kill -9, repeating a read but never a change', async () => {
      const host = await stage.hosting('window');
      const link = await stage.started('window');
      const read = link.call('service.list', {});
      const change = assert.rejects(link.tool('wait', { file: 'never' }), { code: 'interrupted', message: /unknown/ });
      await stage.noted('called');
      await host.kill();
      stage.set('listed');
      await change;
      assert.deepEqual(await read, [(await link.status()).id]);
      assert.equal(stage.journal('called').length, 1);
      const recoveredFrom = `The hub (process ${host.child.pid}) ended without warning.`;
      assert.deepEqual(link.state, { state: 'attached', hosting: true, recoveredFrom, waiting: undefined });
    });

    it('does not take a suspended hub for a dead one', async function () {
      // Windows has no signal that suspends a process.
      if (process.platform === 'win32') this.skip();
      const host = await stage.hosting('window');
      host.child.kill('SIGSTOP');
      const link = stage.link('serve');
      const started = link.start();
      try {
        await eventually(() => assert.match((link.state as any).reason, /running but does not answer/));
        assert.deepEqual(lives(), ['opened window']);
      } finally {
        host.child.kill('SIGCONT');
      }
      await started;
    });

    it('answers others while the thread of its host is blocked', async () => {
      await stage.started('window');
      const bridge = stage.bridge();
      await bridge.request(1, 'ping');
      bridge.send({ id: 2, method: 'tools/call', params: { name: 'touch', arguments: { file: 'touched' } } });
      const deadline = Date.now() + 20_000;
      while (!existsSync(join(stage.home, 'touched'))) assert.ok(Date.now() < deadline);
    });
  });

  describe('by rank', () => {
    it('has serve wait, saying for what, until the hub in a window is idle', async () => {
      const window = await stage.started('window');
      stage.set('busy');
      const serve = stage.link('serve');
      const started = serve.start();
      await eventually(() => assert.match((serve.state as any).waiting, /an editor window \(process \d+.*idle/));
      await aWhile();
      assert.deepEqual(lives(), ['opened window']);
      stage.clear('busy');
      await started;
      await hostedBy(window, 'serve');
      await serve.close();
      await hostedBy(window, 'window');
    });

    it('does not yield to a host that has stopped waiting', async () => {
      await stage.started('window');
      stage.set('busy');
      const serve = stage.host('serve');
      await serve.hear(({ waiting }) => waiting);
      await serve.end();
      await aWhile();
      stage.clear('busy');
      await aWhile();
      assert.deepEqual(lives(), ['opened window']);
    });

    it('refuses to serve beside another serve, or a newer hub', async () => {
      const first = await stage.started('serve');
      await assert.rejects(stage.link('serve').start(), /already running in "patchbay serve" \(process \d+/);
      await first.close();
      await stage.hosting('window', await buildDist({ version: '99.0.0' }));
      await assert.rejects(stage.link('serve').start(), /version 99\.0\.0\)\. Update Patchbay/);
    });

    it('fails serve on a taken port, where a window goes on and reports it', async () => {
      stage.set('port-taken');
      await assert.rejects(stage.link('serve').start(), {
        code: 'unavailable',
        message: 'Port 1 is taken. Give --port, or run: patchbay port move',
      });
      assert.equal((await (await stage.started('window')).status()).endpoint.state, 'failed');
    });

    it('hosts for a command without the port, and leaves nothing running', async () => {
      const command = await stage.started('command');
      const { pid, endpoint } = await command.status();
      assert.equal(endpoint.state, 'off');
      await command.close();
      assert.deepEqual(lives(), ['opened command', 'closed command']);
      await ended(pid);
    });

    it('does not cut off a command when the one that started the hub ends', async () => {
      const first = await stage.started('command');
      const second = await stage.started('command');
      const call = second.tool('wait', { file: 'go' });
      await stage.noted('called');
      await first.close();
      stage.set('go');
      assert.deepEqual(await call, { waited: true });
      assert.deepEqual(lives(), ['opened command']);
    });

    it("has a command's hub open the port for a window, finish its call and then give way", async () => {
      const command = await stage.started('command');
      const call = command.tool('wait', { file: 'go' });
      await stage.noted('called');
      const { host, endpoint } = await (await stage.started('window')).status();
      assert.deepEqual([host, endpoint.state], ['command', 'listening']);
      stage.set('go');
      assert.deepEqual(await call, { waited: true });
      await hostedBy(command, 'window');
    });

    it('keeps a background hub when its window closes, and follows the setting both ways', async () => {
      const window = await stage.started('window');
      window.setHost('background');
      await hostedBy(window, 'background');
      const { id, pid } = await window.status();
      await window.close();

      const reloaded = await stage.started('background');
      assert.equal((await reloaded.status()).id, id);
      assert.equal((reloaded.state as any).hosting, false);
      reloaded.setHost('window');
      await hostedBy(reloaded, 'window');
      await ended(pid);
    });
  });

  describe('after a fault', () => {
    for (const host of ['window', 'background'] as const) {
      it(`restarts a ${host} hub that crashes, and says why`, async () => {
        const link = await stage.started(host);
        await assert.rejects(link.tool('crash'), { code: 'interrupted' });
        await link.status();
        assert.match((link.state as any).recoveredFrom, /^The hub crashed: Error: The hub was told to crash.*hub\.log/);
      });

      it(`restarts a ${host} hub that hangs, and says why`, async () => {
        const link = await stage.started(host, { hangMs: 2000 });
        await assert.rejects(link.tool('hang'), { code: 'interrupted' });
        await link.status();
        assert.match((link.state as any).recoveredFrom, /^The hub hung for 2 s/);
      });
    }

    it('backs off from the second crash in a row, up to 30 s, until a hub has lasted', () => {
      const restarts = new Restarts();
      const waitAfter = (livedMs) => {
        restarts.hubGone('window', undefined, { own: true, livedMs });
        return restarts.waitMs;
      };
      assert.deepEqual(Array(9).fill(100).map(waitAfter), [0, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
      assert.equal(waitAfter(60_000), 0);
    });

    it('counts a hub that dies before it answers as a failure to start', async () => {
      stage.set('doomed');
      await assert.rejects(stage.link('command').start(), /The hub crashed: Error: The hub was told to crash/);
      assert.deepEqual(lives(), ['opened command']);
    });

    it('says why a hub cannot start, and a window recovers once it can', async () => {
      stage.set('broken');
      await assert.rejects(stage.link('command').start(), { message: 'The hub is broken.' });
      const window = stage.link('window');
      await assert.rejects(window.start(), { message: 'The hub is broken.' });
      await assert.rejects(window.status(), { code: 'unavailable', message: 'The hub is broken.' });
      stage.clear('broken');
      window.retry();
      await hostedBy(window, 'window');
    });

    it('names the folder when the state cannot be written, and the file when the bundle is missing', async () => {
      writeFileSync(join(stage.home, 'run'), '');
      for (const host of ['window', 'command'] as const) {
        await assert.rejects(stage.link(host).start(), /cannot start in .*run: .*PATCHBAY_HOME/);
        await assert.rejects(stage.link(host, { distFolder: scratchFolder() }).start(), /Cannot find module.*hub\.js/s);
      }
    });

    it('stops in good order on a signal', async function () {
      // On Windows a signal from another process is always a kill.
      if (process.platform === 'win32') this.skip();
      const link = await stage.started('background');
      process.kill((await link.status()).pid, 'SIGTERM');
      await stage.noted('opened', 2);
      assert.deepEqual(lives(), ['opened background', 'closed background', 'opened background']);
      assert.match(stage.log, /stopping: it received SIGTERM/);
    });

    it('stops a hub that nobody can find any more', async () => {
      const link = await stage.started('background');
      const { pid } = await link.status();
      await link.close();
      assert.ok(isRunning(pid));
      rmSync(join(stage.home, 'run'), { recursive: true });
      await ended(pid);
    });

    it('keeps secrets out of its log, even where an entry is cut', () => {
      const redactor = new Redactor();
      redactor.learn('a-made-up-secret');
      const log = new HubLog({ home: stage.home, id: 'id' });
      log.scrub = (text) => redactor.text(text);
      log.fault(new Error('a-made-up-secret '.repeat(1000)));
      assert.match(readFileSync(logFile(stage.home), 'utf8'), /^\S+ id fault: Error: [^a-z]+$/);
    });

    it('keeps its log small', () => {
      const log = new HubLog({ home: stage.home, id: 'id' });
      for (let line = 0; line < 1000; line++) log.note('x'.repeat(10_000));
      for (const suffix of ['', '.1']) assert.ok(statSync(logFile(stage.home) + suffix).size < 270 * 1024);
    });
  });
});
