import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { installLauncher, refreshLauncher } from '../../../src/control/launcher';
import { launcherCommand, launcherScript } from '../../../src/control/launcher-script';
import { VERSION } from '../../../src/model/product';
import { buildDist, Stage } from '../../support/hosting';
import { scratchFolder } from '../../support/scratch-home';

/** What Codex leaves of the environment, with no Node on the PATH. */
const STRIPPED = { HOME: process.env.HOME, PATH: '/nowhere', SystemRoot: process.env.SystemRoot };

describe('the launcher', () => {
  let stage: Stage;
  beforeEach(async () => (stage = new Stage(await buildDist(), join(scratchFolder(), `it's a $folder é`))));
  afterEach(() => stage.end());

  const run = ({ command, args }, ...words) =>
    JSON.parse(execFileSync(command, [...args, ...words], { env: STRIPPED, encoding: 'utf8' }));
  const copies = () => readdirSync(join(stage.home, 'runtime')).filter((name) => name.includes('+'));

  it('runs the CLI and a bridge with its hub after the extension is gone, with no Node on PATH', async () => {
    const extension = scratchFolder('extension');
    cpSync(stage.dist, extension, { recursive: true });
    const launcher = await installLauncher(stage.home, extension);
    rmSync(extension, { recursive: true });
    writeFileSync(join(stage.home, 'package.json'), '{"type":"module"}');

    assert.deepEqual(run(launcher, 'call', 'a b', ''), [VERSION, 'call', 'a b', '']);
    const bridge = stage.spawn(launcher.command, [...launcher.args, 'bridge', '--agent', 'codex'], { env: STRIPPED });
    assert.equal((await bridge.request(1, 'initialize')).result.hub, (await stage.noted('opened')).id);
  });

  it('moves on to a newer version and never back, even when both install at once', async () => {
    const newer = await buildDist({ version: '99.0.0' });
    const [launcher] = await Promise.all([
      installLauncher(stage.home, newer, { version: '99.0.0' }),
      installLauncher(stage.home, stage.dist),
      installLauncher(stage.home, stage.dist),
    ]);
    assert.deepEqual(run(launcher), ['99.0.0']);
    assert.deepEqual(await installLauncher(stage.home, stage.dist), launcher);
    assert.deepEqual(run(launcher), ['99.0.0']);
  });

  it('keeps three copies', async () => {
    for (const version of ['1.0.0', '1.9.0', '1.10.0', '2.0.0']) {
      await installLauncher(stage.home, stage.dist, { version });
    }
    assert.deepEqual(
      copies().map((name) => name.split('+')[0]),
      ['1.10.0', '1.9.0', '2.0.0'],
    );
  });

  it('is refreshed only where it was installed', async () => {
    mkdirSync(stage.home);
    await refreshLauncher(stage.home, stage.dist);
    assert.deepEqual(readdirSync(stage.home), []);
    await installLauncher(stage.home, stage.dist, { version: '0.0.1' });
    await refreshLauncher(stage.home, stage.dist);
    assert.equal(copies().length, 2);
  });

  it('carries the keyring module', async () => {
    const checkout = scratchFolder('checkout');
    cpSync(stage.dist, join(checkout, 'dist'), { recursive: true });
    symlinkSync(join(__dirname, '../../../node_modules'), join(checkout, 'node_modules'), 'junction');
    await installLauncher(stage.home, join(checkout, 'dist'));
    const require = createRequire(join(stage.home, 'runtime', copies()[0]!, 'hub.js'));
    assert.ok(require.resolve('@napi-rs/keyring').startsWith(stage.home));
    assert.equal(typeof require('@napi-rs/keyring').Entry, 'function');
  });

  it('says what is wrong when it cannot be installed', async () => {
    writeFileSync(stage.home, '');
    await assert.rejects(installLauncher(stage.home, stage.dist), { code: 'storage', message: /Cannot install/ });
  });

  it('follows an editor that an update moved, and says what to do when there is none', async function () {
    // Editors on Windows update in place.
    if (process.platform === 'win32') this.skip();
    const servers = scratchFolder('servers');
    const [before, after] = ['a', 'b'].map((digit) => join(servers, `Stable-${digit.repeat(40)}`, 'node'));
    mkdirSync(dirname(before!));
    symlinkSync(process.execPath, before!);
    const launcher = await installLauncher(stage.home, stage.dist, { program: before });
    renameSync(dirname(before!), dirname(after!));
    assert.deepEqual(run(launcher), [VERSION]);

    rmSync(after!);
    const { status, stderr } = spawnSync(launcher.command, { env: STRIPPED, encoding: 'utf8' });
    assert.equal(status, 127);
    assert.match(stderr, /install Node 20/);
  });

  it('looks for other versions where updates put them, but not where any user can', () => {
    const script = (program) => launcherScript({ home: '/h', copy: '/c', programs: [program] }, 'linux');
    assert.ok(script('/snap/code/187/usr/share/code/code').includes(`'/snap/code/'*'/usr/share/code/code'`));
    assert.ok(script('/u/.nvm/versions/node/v20.19.0/bin/node').includes(`'/u/.nvm/versions/node/v'*'/bin/node'`));
    assert.doesNotMatch(script('/tmp/editor-1.2/code'), /'\*'/);
  });

  it('is a batch file on Windows, which prefers the latest program', () => {
    const home = 'C:\\Users\\A B\\.patchbay';
    assert.deepEqual(launcherCommand(home, 'win32'), {
      command: 'cmd.exe',
      args: ['/d', '/c', 'call', `${home}\\bin\\patchbay.cmd`],
    });
    const script = launcherScript({ home, copy: 'C:\\c', programs: ['C:\\100%\\Code.exe', 'C:\\node.exe'] }, 'win32');
    assert.match(script, /PROGRAM=C:\\node\.exe"\r\n.*PROGRAM=C:\\100%%\\Code\.exe"\r\n/);
  });
});
