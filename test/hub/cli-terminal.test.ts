import assert from 'node:assert/strict';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CliUser } from '../support/cli';
import { eventually } from '../support/eventually';
import { Journal, MOCK_SERVER } from '../support/mock';
import { startOAuthMock } from '../support/oauth-mock';

const onLinux = process.platform === 'linux' ? describe : describe.skip;

onLinux("the CLI on a terminal (needs Linux's script command)", () => {
  const user = new CliUser();
  const journal = new Journal();
  before(async () => {
    await user.serve();
    await user.addMock('mock', { journal });
    await user.text(['tool', 'ask', 'mock.echo']);
  });
  after(() => user.close());

  it('asks before it imports, and takes Ctrl+C and "n" for no', async () => {
    user.write('.cursor/mcp.json', { mcpServers: { found: { command: process.execPath, args: [MOCK_SERVER] } } });
    for (const [keys, code, services] of [
      ['\x03', 130, 1],
      ['n\r', 0, 1],
      ['\r', 0, 2],
    ] as const) {
      const running = user.startOnTerminal(['import']);
      await running.answer(/Import 1 server\?/, keys);
      assert.equal((await running.ended).code, code);
      assert.equal((await user.json(['status'])).services, services);
    }
  });

  it('asks before it destroys something, unless it has --yes, and takes Enter for no', async () => {
    await user.addMock('doomed');
    await user.text(['agent', 'add', 'doomed']);
    await user.text(['secret', 'set', 'doomed'], { input: 'a value to lose' });
    for (const command of ['service remove', 'agent rotate', 'agent remove', 'secret remove']) {
      const args = [...command.split(' '), 'doomed'];
      const declined = user.startOnTerminal(args);
      await declined.answer(/doomed.*\[y\/N]/, '\r');
      assert.equal((await declined.ended).code, 130);
      assert.equal((await user.startOnTerminal([...args, '--yes']).ended).code, 0);
    }
  });

  it('does not echo a secret', async () => {
    const running = user.startOnTerminal(['secret', 'set', 'TYPED']);
    await running.answer(/hidden/, 'typed-in-secret\r');
    assert.doesNotMatch((await running.ended).stdout, /typed-in/);
    assert.deepEqual(await user.json(['secret', 'list']), [{ name: 'TYPED', usedBy: [] }]);
  });

  it('opens the browser to sign in, and takes the address that it ends on', async () => {
    const oauth = await startOAuthMock();
    const opened = join(user.home, 'opened');
    chmodSync(
      user.write('bin/xdg-open', `#!/bin/sh\necho "$1" > '${opened}.part' && mv '${opened}.part' '${opened}'`),
      0o755,
    );
    try {
      await user.text(['service', 'add', 'guarded', oauth.url]);
      const login = user.startOnTerminal(['service', 'login', 'guarded'], {
        PATH: `${user.folder('bin')}:${process.env.PATH}`,
      });
      const address = await eventually(() => readFileSync(opened, 'utf8').trim());
      await login.answer(/paste its address/, `${oauth.consent(address).href}\r`);
      assert.equal((await login.ended).code, 0);
      assert.equal(await user.text(['call', 'guarded.work']), 'done\n');
    } finally {
      await oauth.close();
    }
  });

  it('asks about its own call when the tool needs approval', async () => {
    const running = user.startOnTerminal(['call', 'mock.echo', '{"text": "mine"}']);
    await running.answer(/"text": "mine"[^]*Allow it\?/, 'o\r');
    const { code } = await running.ended;
    assert.equal(code, 0);

    assert.deepEqual(journal.calls(), ['echo']);
  });

  it('asks about it too as an agent whose id is not made from its name', async () => {
    await user.text(['connect', 'gemini', '--yes']);
    const running = user.startOnTerminal(['call', 'mock.echo', '{"text": "theirs"}', '--agent', 'Gemini CLI']);
    await running.answer(/gemini wants to call[^]*Allow it\?/, 'o\r');
    assert.equal((await running.ended).code, 0);
  });

  it("asks about others' calls while it watches, and takes a bare Enter for no answer", async () => {
    const calls = journal.calls().length;
    const watcher = user.startOnTerminal(['approvals', 'watch']);
    await watcher.printed(/Waiting/);
    const call = user.error(['call', 'mock.echo']);
    await watcher.answer(/Allow it\?/, '\r');
    await watcher.answer(/Allow it\?[^]*Allow it\?/, 'd\r');
    assert.equal((await call).code, 'forbidden');
    assert.equal(journal.calls().length, calls);
  });
});
