import assert from 'node:assert/strict';
import { KNOWN_CLIENTS } from '../../../src/clients/known-clients';
import { node, servers, useRig, type Rig } from './rig';

const SECRET = 'correct-horse-battery';

describe('exporting', () => {
  let rig: Rig;
  useRig((fresh) => (rig = fresh));
  const seed = (entries: object, projects: string[] = []) =>
    rig.call('import.apply', { text: JSON.stringify(servers(entries)), projects });
  const messages = ({ problems }) => problems.map(({ message }) => message);

  it('writes a placeholder that was never filled in as it was', async () => {
    await seed({ local: node('a', { env: { TOKEN: '<YOUR_TOKEN>' } }) });
    assert.match((await rig.call('client.export', { client: 'cursor' })).text, /"<YOUR_TOKEN>"/);
  });

  for (const client of KNOWN_CLIENTS) {
    it(`writes what ${client.name} reads back as the same servers`, async () => {
      const remote = { url: 'https://a.test/mcp', headers: { Authorization: `Bearer ${SECRET}` } };
      await seed({
        local: node('a "b"\\c', { env: { API_TOKEN: SECRET } }),
        ...('http' in client.types && { remote }),
      });
      const { text, problems } = await rig.call('client.export', { client: client.id, secrets: true });
      const report = await rig.call('import.scan', { files: [rig.put('out', text)], from: client.id });
      assert.deepEqual([problems, report.problems], [[], []]);
      assert.deepEqual(
        report.servers.map(({ slug, status }) => [slug, status]),
        rig.store.current.services.map(({ slug }) => [slug, 'unchanged']),
      );
    });
  }

  it('leaves secrets out unless asked, even one written into the registry by hand', async () => {
    await seed({ a: node('a', { env: { API_TOKEN: SECRET } }) });
    rig.edit('a', (service) => service.connection.args.push('--password', 'typed-by-hand-1'));
    const { text, problems } = await rig.call('client.export', { client: 'cursor' });
    const { args, env } = JSON.parse(text).mcpServers.a;
    assert.deepEqual([args[2], env.API_TOKEN, problems.length], ['<YOUR_PASSWORD>', '<YOUR_API_TOKEN>', 2]);
  });

  it("writes references in the tool's own syntax", async () => {
    await seed({
      a: node('a', { env: { DB: '${DB}' } }),
      b: { url: 'https://a.test', headers: { Authorization: 'Bearer ${T}' } },
    });
    const text = async (client) => (await rig.call('client.export', { client })).text;
    assert.match(await text('claude-code'), /"DB": "\$\{DB\}"/);
    assert.match(await text('vscode'), /"DB": "\$\{env:DB\}"/);
    assert.match(await text('opencode'), /"DB": "\{env:DB\}"/);
    assert.match(await text('codex'), /env_vars = \[ "DB" \][^]*bearer_token_env_var = "T"/);
  });

  it('reports what a format cannot say', async () => {
    await seed({
      a: node('${X}', { cwd: '/srv', excludeTools: ['rm'] }),
      b: { url: 'https://a.test' },
      c: node('c', { disabled: true }),
    });
    assert.deepEqual(messages(await rig.call('client.export', { client: 'claude-desktop' })), [
      'a: Claude Desktop has nothing like ${env:X}. Put the value in its place.',
      'a: Claude Desktop has no field for its working directory.',
      'a: Claude Desktop has no field for its blocked tools (rm).',
      'b: It is left out: Claude Desktop has no http transport.',
      'c: It is left out: Claude Desktop cannot switch an entry off.',
    ]);
  });

  it('gives a root what it sees, and otherwise everything', async () => {
    const project = rig.project('app');
    await seed({ db: node('global') });
    await seed({ db: node('${workspaceFolder}') }, [project]);
    const entries = async (root?) =>
      JSON.parse((await rig.call('client.export', { client: 'claude-code', root })).text).mcpServers;
    assert.deepEqual(await entries(rig.project('app/src')), { db: node(project) });
    assert.deepEqual(await entries(), { db: node('global'), 'db-2': node(project) });
  });
});
