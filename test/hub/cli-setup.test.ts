import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { CLI_FILE, CliUser } from '../support/cli';
import { isRunning, MOCK_SERVER } from '../support/mock';

const servers = (...names: string[]) => ({
  mcpServers: Object.fromEntries(
    names.map((name) => [name, { command: process.execPath, args: [MOCK_SERVER, JSON.stringify({ name })] }]),
  ),
});

describe('setting up from the CLI', () => {
  let user: CliUser;
  const slugs = async () => (await user.json(['service', 'list'])).map(({ slug }) => slug);
  beforeEach(() => void (user = new CliUser()));
  afterEach(() => user.close());

  it('imports nothing without a terminal or --yes, and says how to', async () => {
    await user.serve();
    const source = user.write('.cursor/mcp.json', servers('one', 'two'));
    assert.match((await user.run(['import'], { input: 'y\n' })).stderr, /Nothing was changed.*--yes/);
    const found = await user.json(['import', '--dry-run', '--yes']);
    assert.deepEqual(
      found.servers.map(({ name, slug, source, status }) => ({ name, slug, source, status })),
      ['one', 'two'].map((name) => ({ name, slug: name, source, status: 'new' })),
    );
    assert.deepEqual(await slugs(), []);

    await user.text(['import', '--yes', '--only', 'two']);
    assert.deepEqual(
      (await user.json(['service', 'list'])).map((service) => [service.slug, service.source]),
      [['two', source]],
    );
    assert.deepEqual(
      (await user.json(['import', '--yes'])).servers.map(({ status }) => status),
      ['new', 'unchanged'],
    );
    assert.deepEqual((await slugs()).sort(), ['one', 'two']);
  });

  it('takes the working directory for a project, unless it is the home folder', async () => {
    await user.serve();
    user.write('.mcp.json', servers('stray'));
    user.write('project/.mcp.json', servers('scoped'));
    const cwd = user.folder('project');
    assert.deepEqual((await user.json(['import'])).servers, []);
    await user.text(['import', '--yes', '--only', 'scoped'], { cwd });
    assert.deepEqual((await user.json(['service', 'list']))[0].scopes, [cwd]);
  });

  it('reports a broken file with its line, and fails when it was the one named', async () => {
    await user.serve();
    const file = user.write('.cursor/mcp.json', '{\n"mcpServers": {\n"a": nope');
    user.write('.gemini/settings.json', servers('fine'));
    assert.deepEqual(
      (await user.json(['import', '--yes'])).problems.map((problem) => problem.file),
      [file],
    );
    assert.deepEqual(await slugs(), ['fine']);
    const { code, stdout } = await user.run(['import', '.cursor/mcp.json', '--from', 'cursor', '--yes']);
    assert.equal(code, 1);
    assert.match(stdout, /mcp\.json:3/);
  });

  it('shows a connection before making it, and undoes it to the byte', async () => {
    await user.serve();
    const file = user.write('.cursor/mcp.json', servers('one'));
    const original = readFileSync(file, 'utf8');
    await user.text(['import', '--yes']);
    assert.match(await user.text(['connect', 'cursor']), /^\+.*"hub"/m);
    assert.equal(readFileSync(file, 'utf8'), original);

    assert.deepEqual((await user.json(['connect', 'cursor', '--yes'])).switchedOff, ['one']);
    assert.equal((await user.json(['client', 'list'])).find(({ id }) => id === 'cursor').connection.via, 'stdio');
    await user.text(['disconnect', 'cursor', '--yes']);
    assert.equal(readFileSync(file, 'utf8'), original);
  });

  it('connects nothing if Ctrl+C comes while a slow server is being reached', async () => {
    await user.serve();
    const silent = createServer().listen(0, '127.0.0.1');
    await once(silent, 'listening');
    await user.text(['service', 'add', 'slow', `http://127.0.0.1:${(silent.address() as AddressInfo).port}/mcp`]);
    const connecting = user.start(['connect', 'cursor', '--yes']);
    const [socket] = await once(silent, 'connection');
    silent.close();
    assert.equal((await connecting.stop()).code, 130);
    await user.text(['status']);
    socket.destroy();

    // Changes take turns, so this waits for the end of the cancelled one.
    assert.match((await user.json(['disconnect', 'cursor', '--dry-run'])).notes[0] ?? '', /not connected/);
    assert.deepEqual(await user.json(['agent', 'list']), []);
  });

  it('tries a global server with a relative cwd in a project that has the folder', async () => {
    await user.serve();
    user.write('.gemini/settings.json', { mcpServers: { one: { ...servers('one').mcpServers.one, cwd: 'tools' } } });
    await user.text(['import', '--yes']);
    const connect = (...flags) => user.json(['connect', 'gemini', '--dry-run', ...flags]);
    assert.match((await connect()).notes[0], /one has a relative cwd, which none of the hub's projects has/);

    user.folder('app/tools');
    await user.addMock('local', {}, ['--scope', 'app']);
    assert.deepEqual((await connect()).switchedOff, ['one']);
    assert.match((await connect('--via', 'http')).notes[0], /over HTTP/);
  });

  it("exports in a tool's format, and gives an entry to paste", async () => {
    const url = await user.serve();
    await user.addMock('mock', {}, ['--scope', user.folder('some-project')]);
    assert.match(await user.text(['export', 'codex']), /^\[mcp_servers\.mock]/m);
    assert.equal(JSON.parse(await user.text(['client', 'entry'])).mcpServers.hub.url, url);
  });

  it('checks a config, and says why where it cannot read one', async () => {
    await user.serve();
    const check = ['client', 'check', '.cursor/mcp.json'];
    assert.equal((await user.error(check)).code, 'not-found');
    writeFileSync(user.write('.cursor/mcp.json', ''), '\uFEFF{}', 'utf16le');
    assert.match((await user.error(check)).message, /Save it as UTF-8/);
    user.write('.cursor/mcp.json', servers('one'));
    const [{ kind, line }] = await user.json(check);
    assert.deepEqual([kind, line], ['not-imported', 3]);
  });

  it("has a bridge that expands ~ in its root, as no shell does for a config's arguments", async () => {
    await user.serve();
    const [project, cwd] = [user.folder('project'), user.folder('elsewhere')];
    await user.addMock('mock');
    await user.text(['agent', 'add', 'tool', '--allow', '*']);
    const client = new Client({ name: 'tool', version: '1' });
    const args = [CLI_FILE, 'bridge', '--agent', 'tool', '--json', '--root'];
    const env = user.env as Record<string, string>;
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args: [...args, '~/project'], env, cwd }),
    );
    const result: any = await client.callTool({ name: 'mock__whoami' }).finally(() => client.close());
    assert.equal(result.structuredContent.cwd, project);

    const { code, stderr } = await user.run([...args.slice(1), '${workspaceFolder}']);
    assert.equal(code, 2);
    assert.match(stderr, /There is no folder .*workspaceFolder/);
  });

  it('works with no hub running, and leaves no process behind', async () => {
    await user.addMock('mock');
    const { pid } = (await user.json(['call', 'mock.whoami'])).structuredContent;
    assert.ok(!isRunning(pid));
    assert.match(await user.text(['status']), /not running/);
    assert.equal((await user.json(['audit', '--event', 'mcp.tool.invoke'])).length, 1);
  });

  it('serves until it is told to stop, and refuses to serve twice', async () => {
    const serving = user.start(['serve', '--port', '0', '--json']);
    const { url } = JSON.parse((await serving.printed(/^\{.*\}$/m))[0]);
    assert.equal((await user.json(['status'])).endpoint.url, url);
    assert.match((await user.error(['serve'])).message, /already running/);
    const { endpoint } = await user.json(['port', 'move']);
    assert.equal((await fetch(endpoint.url, { method: 'POST' })).status, 401);
    assert.equal((await serving.stop('SIGTERM')).code, 0);
  });

  it('goes on following the audit log when another hub takes over', async () => {
    const follower = user.start(['audit', '--follow']);
    await follower.printed(/Waiting/);
    await user.serve();
    await follower.printed(/Waiting for records[^]*Waiting for records/);
    await user.text(['agent', 'add', 'newcomer']);
    await follower.printed(/agent\.add newcomer/);
  });

  it('fails to serve on a port that is taken', async () => {
    const other = createServer().listen(0, '127.0.0.1');
    await once(other, 'listening');
    const port = String((other.address() as AddressInfo).port);
    const { message } = await user.error(['serve', '--port', port]).finally(() => other.close());
    assert.ok(message.includes(port), message);
  });

  it('has a doctor that names a missing command', async () => {
    await user.text(['service', 'add', 'lost', '--', 'no-such-command-anywhere']);
    const { code, stdout } = await user.run(['doctor']);
    assert.equal(code, 1);
    assert.match(stdout, /^failed .*no-such-command-anywhere/m);
  });

  it('has a doctor that explains a hub that cannot start', async () => {
    const file = user.write('in-the-way', 'a file');
    const { code, stdout } = await user.run(['doctor', '--json'], { env: { PATCHBAY_HOME: file } });
    assert.equal(code, 1);
    const check = JSON.parse(stdout).find(({ name }) => name === 'State folder');
    assert.match(`${check.status} ${check.detail} ${check.fix}`, /^failed .*is a file.*PATCHBAY_HOME/);
  });
});
