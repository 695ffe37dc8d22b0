import assert from 'node:assert/strict';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { version } from '../../package.json';
import { CliUser } from '../support/cli';
import { eventually } from '../support/eventually';
import { Journal } from '../support/mock';

const HOSTILE = 'a\x1b]0;title\x07\x1b[2J\x9b1m\u202eb\rc';
const CONTROLS = /[^\P{Cc}\n]|\p{Bidi_Control}/u;

describe("the CLI's output", () => {
  const user = new CliUser();
  const journal = new Journal();
  before(async () => {
    await user.serve();
    await user.addMock('mock', { journal });
  });
  after(() => user.close());

  it('gives help and the version, and succeeds', async () => {
    assert.match(await user.text([]), /First steps/);
    assert.match(await user.text(['bridge', '--help']), /--agent <name>/);
    assert.match(await user.text(['help', 'service', 'add']), /^Usage: patchbay service add /);
    assert.equal(await user.text(['--version']), `${version}\n`);
  });

  it('is JSON wherever --json stands', async () => {
    const outputs = await Promise.all(
      [
        ['--json', 'secret', 'list'],
        ['secret', '--json', 'list'],
        ['secret', 'list', '--json'],
      ].map((args) => user.text(args)),
    );
    assert.deepEqual(
      outputs.map((text) => JSON.parse(text)),
      [[], [], []],
    );
  });

  it('is JSON for a mistake in usage, which exits with 2 and points to the right help', async () => {
    const { code, stdout } = await user.run(['agent', 'add', 'x', '--mode', 'fast', '--json']);
    assert.equal(code, 2);
    assert.equal(JSON.parse(stdout).error.code, 'usage');
    assert.match(JSON.parse(stdout).error.message, /full, search.*\nSee: patchbay agent add --help/);
  });

  it('exits with 2 also for a mistake that shows only once the arguments are read together', async () => {
    const mistakes = ['service add x', 'service add x --bearer t -- node', 'call mock.echo {', 'audit --event call'];
    for (const line of mistakes) assert.equal((await user.run(line.split(' '))).code, 2, line);
  });

  it('keeps a failure off standard output, with no stack trace', async () => {
    const { code, stdout, stderr } = await user.run(['service', 'remove', 'nothing']);
    assert.deepEqual({ code, stdout }, { code: 1, stdout: '' });
    assert.match(stderr, /^error: .*nothing.*\n$/);
  });

  it('fails for a result with isError, and still prints it', async () => {
    const result = { content: [{ type: 'text', text: 'no such row' }], isError: true };
    const { code, stdout } = await user.run(['call', 'mock.result', JSON.stringify({ result }), '--json']);
    assert.deepEqual({ code, result: JSON.parse(stdout) }, { code: 1, result });
  });

  it('shows structured and binary results', async () => {
    const call = (result) => user.text(['call', 'mock.result', '-'], { input: JSON.stringify({ result }) });
    assert.deepEqual(JSON.parse(await call({ content: [], structuredContent: { a: 1 } })), { a: 1 });
    assert.match(
      await call({ content: [{ type: 'image', mimeType: 'image/png', data: 'AAAA' }] }),
      /image\/png, 3 bytes/,
    );
  });

  it('explains arguments that are not a JSON object, and calls nothing', async () => {
    for (const json of ['{text: hi}', '[1]']) {
      assert.match((await user.error(['call', 'mock.counter', json])).message, /Quote an object/);
    }
    assert.ok(!journal.calls().includes('counter'));
  });

  it('shows that an integer past 2^53 reached the service exactly', async () => {
    await user.text(['call', 'mock.echo', '{"text": "long", "id": 9007199254740993}']);
    const sent = (await user.json(['traffic'])).findLast(
      ({ side, text }) => side === 'service' && /"id":900/.test(text),
    );
    assert.match(sent.text, /"id":9007199254740993\b/);
  });

  it('arrives whole when it is large and its reader is slow', async () => {
    const running = user.start(['call', 'mock.big', '{"bytes": 8000000}', '--json']);
    await once(running.child.stdout, 'data');
    running.child.stdout.pause();
    await sleep(300);
    running.child.stdout.resume();
    assert.equal(JSON.parse((await running.ended).stdout).content[0].text.length, 8_000_000);
  });

  it('ends quietly when its reader leaves', async () => {
    for (const args of [
      ['call', 'mock.big', '{"bytes": 8000000}'],
      ['audit', '--format', 'csv'],
    ]) {
      const running = user.start(args);
      running.child.stdout.destroy();
      const { code, stderr } = await running.ended;
      assert.deepEqual({ code, stderr }, { code: 0, stderr: '' });
    }
  });

  it('cancels the call on Ctrl+C', async () => {
    const running = user.start(['call', 'mock.sleep', '{"ms": 50000}']);
    await eventually(() => assert.ok(journal.calls().includes('sleep')));
    assert.equal((await running.stop()).code, 130);
    await eventually(() => assert.equal(journal.entries('cancelled').length, 1));
  });

  it('lets no control character through from a server, a caller or a config file', async () => {
    await user.addMock('odd', { tools: [{ name: 'odd', description: HOSTILE, inputSchema: { type: 'object' } }] });
    const config = user.write('odd.json', { mcpServers: { [HOSTILE]: { command: HOSTILE } } });
    const commands = [
      ['tool', 'list'],
      ['tool', 'show', 'odd.odd'],
      ['call', 'mock.echo', JSON.stringify({ text: HOSTILE })],
      ['call', 'mock.fail', JSON.stringify({ code: -1, message: HOSTILE })],
      ['call', `mock.${HOSTILE}`],
      ['import', config, '--from', 'cursor'],
      ['traffic', '--full'],
      ['audit'],
      ['audit', '--format', 'csv'],
    ];
    for (const args of commands) {
      const { stdout, stderr } = await user.run(args);
      assert.match(stdout + stderr, /\\u001b/, args.join(' '));
      assert.doesNotMatch(stdout + stderr, CONTROLS, args.join(' '));
    }
  });

  it('gives such text back exactly in JSON', async () => {
    const json = await user.text(['call', 'mock.echo', JSON.stringify({ text: HOSTILE }), '--json']);
    assert.doesNotMatch(json, CONTROLS);
    assert.equal(JSON.parse(json).content[0].text, HOSTILE);
  });
});
