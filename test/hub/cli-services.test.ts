import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CliUser, invokeOverRest } from '../support/cli';
import { MOCK_SERVER, startMockRemote } from '../support/mock';
import { startOAuthMock } from '../support/oauth-mock';

const SECRET = 'sk-planted-4f9a1c7e2b8d6053';

describe('services from the CLI', () => {
  const user = new CliUser();
  const whoami = async (slug, options?) => (await user.json(['call', `${slug}.whoami`], options)).structuredContent;
  let url: string;
  /** The CLI masks secrets even in a result, so only an agent can see what a service was given. */
  async function variablesOf(slug: string) {
    const agent = await user.json(['agent', 'add', `${slug}-reader`, '--allow', '*']);
    return (await invokeOverRest(url, agent, `${slug}.whoami`)).structuredContent.env;
  }
  before(async () => (url = await user.serve()));
  after(() => user.close());

  it('are listed flat and masked, and keep their secrets through an edit', async () => {
    await user.addMock('flat', {}, [
      '--env',
      `API_TOKEN=${SECRET}`,
      '--env',
      'MODE=a',
      '--timeout',
      '90s',
      '--retries',
      '2',
    ]);
    await user.text(['service', 'edit', 'flat', '--unset-env', 'MODE', '--env', 'LEVEL=3', '--retries', 'default']);

    const { slug, transport, enabled, scopes, source, command, args, env, limits } = (
      await user.json(['service', 'list'])
    ).find(({ slug }) => slug === 'flat');
    assert.deepEqual(
      { slug, transport, enabled, scopes, source, command, args, limits },
      {
        slug: 'flat',
        transport: 'stdio',
        enabled: true,
        scopes: [],
        source: null,
        command: process.execPath,
        args: [MOCK_SERVER, '{}'],
        limits: { timeoutMs: 90_000 },
      },
    );
    assert.deepEqual(Object.keys(env), ['API_TOKEN', 'LEVEL']);
    const shown = JSON.stringify(env) + (await user.text(['service', 'show', 'flat']));
    assert.ok(!(shown + readFileSync(join(user.state, 'registry.json'), 'utf8')).includes(SECRET));
    assert.equal((await variablesOf('flat')).API_TOKEN, SECRET);
  });

  it('run from any folder when added with a relative path', async () => {
    const cwd = dirname(MOCK_SERVER);
    await user.text(['service', 'add', 'dotted', '--', process.execPath, './mock.mjs', '{}'], { cwd });
    await user.text(['service', 'add', 'bare', '--', process.execPath, 'mock.mjs', '{}'], { cwd });
    for (const slug of ['dotted', 'bare']) assert.equal((await whoami(slug)).name, 'mock');
  });

  it("read a file of variables in their caller's project", async () => {
    const cwd = dirname(user.write('dotenv/.env', 'STAGE=local'));
    await user.addMock('filed', {}, ['--scope', cwd, '--dotenv', '${project}/.env']);
    assert.equal((await whoami('filed', { cwd })).env.STAGE, 'local');
    assert.equal((await user.json(['service', 'edit', 'filed', '--no-dotenv'], { cwd })).envFile, undefined);
    await user.text(['service', 'remove', 'filed'], { cwd });
  });

  it("get the calling shell's variables", async () => {
    await user.addMock('vars', {}, ['--env', 'TARGET=${env:STAGE}']);
    for (const STAGE of ['test', 'live']) assert.equal((await whoami('vars', { env: { STAGE } })).env.TARGET, STAGE);
    await user.text(['service', 'restart', 'vars'], { env: { STAGE: 'test' } });
  });

  it('say which value they lack, and take it from standard input', async () => {
    assert.match(
      await user.addMock('needy', {}, ['--env', 'DB=${env:NOT_SET_ANYWHERE}']),
      /service supply needy NOT_SET_ANYWHERE/,
    );
    assert.equal((await user.error(['call', 'needy.whoami'])).code, 'needs-value');
    await user.text(['service', 'supply', 'needy'], { input: 'supplied value\r\n' });
    assert.equal((await variablesOf('needy')).DB, 'supplied value');
  });

  it('are seen and called only inside their scope, which the working directory decides', async () => {
    const [project, inside] = [user.folder('project'), user.folder('project/src')];
    await user.addMock('local');
    await user.text(['service', 'scope', 'local', 'project']);
    assert.equal((await whoami('local', { cwd: inside })).cwd, project);
    assert.notEqual((await user.json(['tool', 'list', 'local'], { cwd: inside })).length, 0);
    await user.error(['call', 'local.whoami']);

    assert.match((await user.error(['service', 'unscope', 'local', project])).message, /available everywhere/);
    assert.deepEqual((await user.json(['service', 'unscope', 'local'])).scopes, []);
  });

  it('can be disabled, enabled, restarted and removed', async () => {
    await user.addMock('cycle', {}, ['--sharing', 'all']);
    await user.text(['service', 'disable', 'cycle']);
    assert.equal((await user.error(['call', 'cycle.whoami'])).code, 'disabled');
    assert.match((await user.error(['service', 'restart', 'cycle'])).message, /service enable cycle/);
    await user.text(['service', 'enable', 'cycle']);
    const { pid } = await whoami('cycle');
    await user.text(['service', 'restart', 'cycle']);
    assert.notEqual((await whoami('cycle')).pid, pid);
    await user.text(['service', 'remove', 'cycle']);
    assert.equal((await user.error(['service', 'show', 'cycle'])).code, 'not-found');
  });

  it('show why they failed', async () => {
    await user.addMock('broken', { crash: 'cannot open the database' });
    assert.match(await user.text(['service', 'logs', 'broken']), /patchbay service restart broken/);
    assert.equal((await user.run(['service', 'restart', 'broken'])).code, 1);
    assert.match(await user.text(['service', 'logs', 'broken']), /cannot open the database/);
    await user.text(['service', 'remove', 'broken']);
  });

  it('can be tried without being saved, from a pasted snippet', async () => {
    const input = JSON.stringify({
      mcpServers: { any: { command: process.execPath, args: [MOCK_SERVER, '{"toolCount":3}'] } },
    });
    assert.match(await user.text(['service', 'add', 'trial', '-', '--dry-run'], { input }), /3 tools/);
    assert.equal((await user.error(['service', 'show', 'trial'])).code, 'not-found');
  });

  it('reach a URL with a token from the vault, which is never taken as an argument', async () => {
    const remote = await startMockRemote({ requireHeaders: { authorization: `Bearer ${SECRET}` } });
    try {
      const refused = await user.run(['secret', 'set', 'TOKEN', SECRET]);
      assert.ok(refused.code === 2 && !refused.stderr.includes(SECRET));
      assert.match((await user.error(['secret', 'set', 'TOKEN'])).message, /No value/);

      await user.text(['secret', 'set', 'TOKEN'], { input: `${SECRET}\n` });
      await user.text(['service', 'add', 'remote', remote.url, '--bearer', '${vault:TOKEN}']);
      assert.equal(await user.text(['call', 'remote.echo', '{"text": "hi"}']), 'hi\n');
      assert.deepEqual((await user.json(['secret', 'list'])).find(({ name }) => name === 'TOKEN').usedBy, ['remote']);
      await user.text(['service', 'remove', 'remote']);
      await user.text(['secret', 'remove', 'TOKEN']);
    } finally {
      await remote.close();
    }
  });

  it('sign in with the address that the browser came back to, and out again', async () => {
    const oauth = await startOAuthMock();
    try {
      await user.text(['service', 'add', 'guarded', oauth.url]);
      assert.equal((await user.error(['call', 'guarded.work'])).code, 'needs-sign-in');
      const login = user.start(['service', 'login', 'guarded']);
      const [address] = await login.printed(/^http\S+$/m);
      await user.text(['service', 'login', 'guarded', '--callback', oauth.consent(address).href]);
      assert.equal((await login.ended).code, 0);
      assert.equal(await user.text(['call', 'guarded.work']), 'done\n');

      await user.text(['service', 'logout', 'guarded']);
      assert.equal((await user.error(['call', 'guarded.work'])).code, 'needs-sign-in');
      await user.text(['service', 'remove', 'guarded']);
    } finally {
      await oauth.close();
    }
  });

  it('include a demo with tools, a prompt and a resource', async () => {
    await user.text(['demo']);
    assert.match(await user.text(['call', 'demo.greet', '{"name": "Ada"}']), /Hello, Ada/);
    assert.equal((await user.json(['call', 'demo.roll_dice', '{"count": 3}'])).structuredContent.rolls.length, 3);
    assert.match(await user.text(['prompt', 'get', 'demo.explain', '{"topic": "MCP"}']), /user:\nExplain MCP/);
    const resource = (await user.json(['resource', 'list'])).resources.find(({ uri }) => uri.includes('guide'));
    assert.match(await user.text(['resource', 'read', resource.uri]), /demo service/);
  });
});

describe('the catalog from the CLI', () => {
  // A hub of its own, in which nothing lists tools: that would fetch the real server.
  const user = new CliUser();

  it('adds an entry only with --yes, after showing what it runs', async () => {
    const listing = (await user.json(['catalog'])).find(({ connection }) => connection.transport === 'stdio');
    const values = listing.inputs.flatMap(({ name }) => ['--value', `${name}=${SECRET}`]);
    const add = ['catalog', 'add', listing.slug, '--as', 'listed', ...values];
    assert.ok((await user.text(add)).includes(listing.connection.command));
    assert.deepEqual(await user.json(['service', 'list']), []);
    assert.equal((await user.json([...add, '--yes'])).slug, 'listed');
  });

  it('names the flag for a value that it cannot ask for', async () => {
    assert.match((await user.error(['catalog', 'add', 'github', '--yes'])).message, /--value GITHUB_TOKEN=/);
  });
});
