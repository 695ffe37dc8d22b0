import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { installLauncher } from '../../src/control/launcher';
import { launcherFile } from '../../src/control/launcher-script';
import { VERSION } from '../../src/model/product';
import { CLI_FILE, CliUser, invokeOverRest } from '../support/cli';
import { eventually } from '../support/eventually';
import { buildDist, ended, Stage } from '../support/hosting';
import { Journal, mockStdio } from '../support/mock';
import { scratchFolder } from '../support/scratch-home';

const OPENING = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
const MODERN = {
  'io.modelcontextprotocol/protocolVersion': '2026-07-28',
  'io.modelcontextprotocol/clientCapabilities': {},
};

describe('the real hub, from host to host', () => {
  let stage: Stage;
  let journal: Journal;
  let port: number;
  beforeEach(async () => {
    stage = new Stage(await buildDist({ hub: 'real' }));
    port = await stage.useFreePort();
    journal = new Journal();
  });
  afterEach(() => stage.end());

  async function setUp(link, options = {}, fields = {}) {
    await link.call('service.add', { slug: 'mock', connection: mockStdio({ journal, ...options }, fields) });
    await link.call('agent.add', { name: 'agent', allow: ['*'] });
  }

  async function open(bridge) {
    await bridge.request(0, 'initialize', OPENING);
    bridge.send({ method: 'notifications/initialized' });
    return bridge;
  }

  const call = (bridge, id, tool, input = {}) =>
    bridge.request(id, 'tools/call', { name: `mock__${tool}`, arguments: input });

  it("carries a bridge's session, folder and subscription through kill -9, and ends what the dead hub left", async () => {
    const host = await stage.hosting('window');
    await setUp(await stage.started('window'), { stubborn: true });
    const cwd = scratchFolder('project');
    const bridge = await open(stage.bridge('agent', { cwd }));
    const [{ uri }] = (await bridge.request(1, 'resources/list')).result.resources;
    await bridge.request(2, 'resources/subscribe', { uri });
    const cutOff = call(bridge, 3, 'sleep', { ms: 60_000 });
    await eventually(() => assert.deepEqual(journal.calls(), ['sleep']));
    const orphans = journal.starts().flatMap(({ pid, childPid }) => [pid, childPid]);

    await host.kill();
    assert.match((await cutOff).error.message, /outcome unknown/);
    assert.equal((await call(bridge, 4, 'whoami')).result.structuredContent.cwd, cwd);
    await Promise.all(orphans.map(ended));
    await eventually(() => assert.equal(journal.received('resources/subscribe').length, 2));
    await call(bridge, 5, 'touch', { uri: 'mock://note' });
    await bridge.hear(({ method, params }) => method === 'notifications/resources/updated' && params.uri === uri);
    assert.deepEqual(journal.calls(), ['sleep', 'whoami', 'touch']);
  });

  it("keeps a modern agent's subscription open when the hosting window closes", async () => {
    const first = await stage.started('window');
    const second = await stage.started('window');
    await setUp(first);
    const bridge = stage.bridge();
    await bridge.request(1, 'tools/list', { _meta: MODERN });
    bridge.send({
      id: 'listen',
      method: 'subscriptions/listen',
      params: { _meta: MODERN, notifications: { toolsListChanged: true } },
    });
    await bridge.hear(({ method }) => method === 'notifications/subscriptions/acknowledged');

    await first.close();
    await bridge.request(2, 'tools/list', { _meta: MODERN });
    bridge.heard.length = 0;
    await second.call('tool.setRule', { service: 'mock', tools: ['echo'], rule: 'block' });
    await bridge.hear(({ method }) => method === 'notifications/tools/list_changed');
    assert.equal((await second.status()).endpoint.port, port);
  });

  it('lets a short call finish when the hosting window closes, and audits one that is cut off', async () => {
    const first = await stage.started('window');
    const second = await stage.started('window');
    await setUp(first);
    const bridge = await open(stage.bridge());
    const [long, short] = [call(bridge, 1, 'sleep', { ms: 60_000 }), call(bridge, 2, 'sleep', { ms: 500 })];
    await eventually(() => assert.equal(journal.calls().length, 2));
    await first.close();
    assert.equal((await short).result.content[0].text, 'slept');
    assert.match(JSON.stringify(await long), /unknown/);
    await Promise.all(journal.starts().map(({ pid }) => ended(pid)));
    const audited = await second.call('audit.query', { tool: 'sleep' });
    assert.deepEqual(
      audited.map(({ success }) => success),
      [true, false],
    );
    assert.equal(journal.calls().length, 2);
  });

  it('disturbs no server when a window with runInBackground reloads', async () => {
    const window = await stage.started('background');
    await setUp(window);
    const bridge = await open(stage.bridge());
    await call(bridge, 1, 'counter');
    await window.close();
    await stage.started('background');
    assert.deepEqual((await call(bridge, 2, 'counter')).result.structuredContent, { count: 2 });
  });

  it('reports a port that another program holds, and sends it nothing', async () => {
    const squatter = createServer(() => assert.fail('The hub connected to it.')).listen(port, '127.0.0.1');
    await once(squatter, 'listening');
    await assert.rejects(stage.link('serve').start(), new RegExp(String(port)));
    assert.equal((await (await stage.started('window')).status()).endpoint.state, 'failed');
    squatter.close();
  });

  it('leaves a registry of a newer format as it is', async () => {
    const file = join(stage.home, 'registry.json');
    const text = JSON.stringify({ version: 99 });
    writeFileSync(file, text);
    const command = await stage.started('command');
    await assert.rejects(command.call('agent.add', { name: 'a' }), /newer Patchbay/);
    await command.close();
    assert.equal(readFileSync(file, 'utf8'), text);
  });

  it('opens the vault in a hub that a bridge starts with a stripped environment, and ends it after', async function () {
    // Windows has no login shell to ask.
    if (process.platform === 'win32') this.skip();
    const command = await stage.started('command');
    await command.call('secret.set', { name: 'token', value: 'a stored secret' });
    await setUp(command, {}, { env: { TOKEN: '${vault:token}' } });
    await command.close();

    const HOME = scratchFolder('home');
    for (const profile of ['.profile', '.zprofile']) {
      writeFileSync(join(HOME, profile), `export PATCHBAY_VAULT_KEY='${process.env.PATCHBAY_VAULT_KEY}'\n`);
    }
    const launcher = await installLauncher(stage.home, stage.dist);
    const bridge = await open(
      stage.spawn(launcher.command, ['bridge', '--agent', 'agent'], { env: { HOME, PATH: '/nowhere' } }),
    );
    const { env } = (await call(bridge, 1, 'whoami')).result.structuredContent;
    assert.ok(env.TOKEN);
    assert.deepEqual(
      Object.keys(env).filter((name) => /^(PATCHBAY_|ELECTRON_RUN)/.test(name)),
      [],
    );

    assert.equal(await bridge.end(), 0);
    await ended(Number(/host bridge, process (\d+)/.exec(stage.log)![1]));
  });

  it('names the cause when a bridge asks for an unknown agent', async () => {
    await stage.started('window');
    const bridge = stage.bridge('nobody');
    assert.match((await bridge.request(0, 'initialize', OPENING)).error.message, /nobody/);
    assert.equal(await bridge.exited, 1);
    assert.match(bridge.stderr, /nobody/);
  });
});

describe('an installation', () => {
  it('that is newer takes the launcher along at any command', async () => {
    const user = new CliUser();
    await installLauncher(user.state, dirname(CLI_FILE), { version: '0.0.1' });
    await user.text(['status']);
    assert.ok(readFileSync(launcherFile(user.state), 'utf8').includes(`${VERSION}+`));
  });

  it('expands a ~ in PATCHBAY_HOME that no shell has', async () => {
    const user = new CliUser();
    const { home } = await user.json(['status'], { cwd: user.folder('project'), env: { PATCHBAY_HOME: '~/state' } });
    assert.equal(home, join(user.home, 'state'));
  });

  it('that is removed under its hub still starts its first server', async () => {
    const installed = scratchFolder('dist');
    cpSync(dirname(CLI_FILE), installed, { recursive: true });
    const user = new CliUser();
    const serving = new CliUser([process.execPath, join(installed, 'cli.js')]);
    try {
      await serving.start(['serve'], { env: user.env }).printed(/listening/);
      rmSync(installed, { recursive: true });
      await user.addMock('mock');
      assert.match(await user.text(['call', 'mock.echo', '{"text":"still here"}']), /still here/);
    } finally {
      await serving.close();
    }
  });
});

describe('a hub that starts with a broken registry', () => {
  let user: CliUser;
  afterEach(() => user.close());

  it('gives the line to commands and agents, rather than claim to be empty, and recovers', async () => {
    user = new CliUser();
    await user.addMock('mock');
    const agent = await user.json(['agent', 'add', 'script', '--allow', '*']);
    const file = join(user.state, 'registry.json');
    const good = readFileSync(file, 'utf8');
    writeFileSync(file, good.replace(',', ',,'));

    const url = await user.serve();
    for (const line of ['service list', 'agent list', 'call mock.echo', 'export cursor']) {
      assert.match((await user.error(line.split(' '))).message, /registry\.json, line 2/, line);
    }
    assert.match((await user.run(['bridge', '--agent', 'script'])).stderr, /registry\.json, line 2/);
    await assert.rejects(invokeOverRest(url, agent, 'mock.echo'), /cannot read its registry/);
    assert.equal((await user.json(['status'])).problems[0].line, 2);

    writeFileSync(file, good);
    const { content } = await eventually(() => invokeOverRest(url, agent, 'mock.echo', { text: 'back' }));
    assert.equal(content[0].text, 'back');
  });
});
