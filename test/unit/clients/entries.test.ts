import assert from 'node:assert/strict';
import { delimiter, join } from 'node:path';
import fc from 'fast-check';
import { readReferences } from '../../../src/clients/entries/variables';
import { findClient, KNOWN_CLIENTS } from '../../../src/clients/known-clients';
import { Machine } from '../../../src/clients/machine';
import { formatTemplate, referencesIn } from '../../../src/model/template';
import { holds } from '../../support/property';
import { node, servers, useRig, type Rig } from './rig';

describe("reading an entry in its own tool's terms", () => {
  let rig: Rig;
  useRig((fresh) => (rig = fresh));

  /** Imports one entry named `s`, or a whole text. */
  async function imported(from: string, entry: object | string) {
    rig.store.update((draft) => (draft.services = []));
    const file = rig.put('in/config', typeof entry === 'string' ? entry : { [findClient(from).wrapper]: { s: entry } });
    const { servers: found, problems } = await rig.call('import.apply', { files: [file], from });
    const service = rig.service('s');
    return { ...service, connection: service && (await rig.plain('s')), notes: found[0]?.notes, problems };
  }
  const url = 'https://example.test/mcp';

  it('infers the transport as each tool does', async () => {
    const cases: [string, object, string][] = [
      ['cursor', { url }, 'http'],
      ['cline', { url }, 'sse'],
      ['cline', { url, type: 'streamableHttp' }, 'http'],
      ['cline', { url, transportType: 'http' }, 'http'],
      ['roo', { url, type: 'streamable-http' }, 'http'],
      ['cursor', { url, type: ' SSE\t' }, 'sse'],
      ['cline', { url, type: 'Streamable HTTP ' }, 'http'],
      ['gemini', { httpUrl: url, url: 'https://other.test', type: 'sse' }, 'http'],
      ['gemini', { url, type: 'sse' }, 'sse'],
      ['windsurf', { serverUrl: url }, 'http'],
      ['opencode', { type: 'remote', url }, 'http'],
    ];
    for (const [client, entry, transport] of cases) {
      assert.deepEqual((await imported(client, entry)).connection, { transport, url, headers: {} }, client);
    }
  });

  it("translates each tool's variables, and leaves other tools' as text", async () => {
    const cases = [
      ['claude-code', '${A}/${B:-x} $C ${env:D}', '${env:A}/${env:B:-x} $C $${env:D}'],
      [
        'cursor',
        '${env:A} ${workspaceFolder} ${workspaceFolderBasename} ${userHome}',
        '${env:A} ${project} ${projectName} ${home}',
      ],
      ['gemini', '$A ${B} ${C:-x}', '${env:A} ${env:B} ${env:C:-x}'],
      ['opencode', '{env:A} {file:k.txt}', `\${env:A} \${file:${join(rig.user, 'in', 'k.txt')}}`],
      ['roo', '${env:A} ${workspaceFolder}', '${env:A} ${project}'],
      ['claude-desktop', '${A}', '$${A}'],
      ['claude-code', '${PWD}/data', '${project}/data'],
    ];
    for (const [client, written, template] of cases) {
      assert.equal(
        (await imported(client, node('a', { [findClient(client).keys.env]: { DIR: written } }))).connection.env.DIR,
        template,
      );
    }
  });

  it("keeps a shell script's own variables for Gemini CLI", async () => {
    const { connection } = await imported('gemini', {
      command: 'sh',
      args: ['-c', 'for f in *; do cat $f; done', '$DIR'],
    });
    assert.deepEqual(connection.args.slice(1), ['for f in *; do cat ${env:f:-$f}; done', '${env:DIR}']);
  });

  it('never lets a file name a vault entry or another reference of ours', async () => {
    const pieces = [
      '$',
      '{',
      '}',
      '${',
      'vault:',
      'env:',
      'file:',
      'A',
      ':-',
      'project',
      '${vault:key}',
      '${A:-',
      '{env:',
    ];
    const text = fc.array(fc.constantFrom(...pieces), { maxLength: 10 }).map((parts) => parts.join(''));
    await holds(
      fc.property(text, fc.constantFrom(...KNOWN_CLIENTS), (written, client) => {
        const parts = readReferences(written, client.variables, 'args');
        const kinds = (list) => list.flatMap((part) => part.kind ?? []);
        assert.deepEqual(kinds(referencesIn(formatTemplate(parts))), kinds(parts));
        assert.ok(!kinds(parts).includes('vault'));
      }),
      3000,
    );
    await rig.vault.set({ key: 'the-users-own-secret', 'input/key': 'another-of-the-users' });
    const { id } = await imported('vscode', { url: `${url}/\${vault:key}/\${input:key}/\${input:../key}` });
    assert.deepEqual(
      referencesIn((await rig.plain('s')).url).map((reference: any) => reference.name),
      [`${id}/input/key`, `${id}/input/..-key`],
    );
  });

  it('turns inputs and placeholders into values to supply', async () => {
    const blanks = [
      '${input:pat}',
      '<YOUR_TOKEN>',
      '<personal-access-token>',
      'your-api-key-here',
      'YOUR_API_KEY',
      'ghp_xxxxxxxx',
      'REPLACE_ME',
      '/path/to/files',
    ];
    for (const blank of blanks) {
      const { id, connection, notes } = await imported('vscode', node('a', { env: { K: blank } }));
      assert.match(connection.env.K, new RegExp(`^\\$\\{vault:${id}/input/[\\w-]+\\}$`), blank);
      assert.match(notes[0], /^Needs a value for /);
    }
    const { connection } = await imported('cursor', {
      url: `${url}?key=<api-key>&v=1`,
      headers: { Authorization: 'Bearer <token>' },
    });
    assert.match(connection.url, /\?key=\$\{vault:.*api-key\}&v=1$/);
    assert.match(connection.headers.Authorization, /^Bearer \$\{vault:.*token\}$/);
  });

  it('does not take real values for placeholders', async () => {
    for (const value of [
      'changeme',
      '<div>',
      '<video>',
      'Ann <ann@example.test>',
      'enter the room',
      'a<b',
      '/srv/path/to/x',
      'https://example.test/path/to/x',
      '',
    ]) {
      assert.equal((await imported('cursor', node('a', { env: { K: value } }))).connection.env.K, value);
    }
  });

  it('carries over time-outs, switches, filters and inheritance', async () => {
    const gemini = await imported(
      'gemini',
      node('a', { timeout: 1500, includeTools: ['a', 'b'], excludeTools: ['b'], cwd: 'sub' }),
    );
    assert.deepEqual(
      [gemini.limits, gemini.allowedTools, gemini.toolRules],
      [{ timeoutMs: 1500 }, ['a', 'b'], { b: 'block' }],
    );
    assert.deepEqual([gemini.connection.cwd, gemini.connection.inheritEnv], ['sub', 'no-secrets']);
    const roo = await imported('roo', node('a', { timeout: 90, disabled: true, disabledTools: ['x'] }));
    assert.deepEqual([roo.limits, roo.enabled, roo.toolRules], [{ timeoutMs: 90_000 }, false, { x: 'block' }]);
    assert.equal(
      (await imported('vscode', node('a', { envFile: '${workspaceFolder}/.env' }))).connection.envFile,
      '${project}/.env',
    );
  });

  it("adds VS Code's PATH to the inherited one, and reads both of OpenCode's forms of time-out", async () => {
    assert.equal(
      (await imported('vscode', node('a', { env: { PATH: '/opt/bin' } }))).connection.env.PATH,
      `\${env:PATH}${delimiter}/opt/bin`,
    );
    assert.deepEqual((await imported('opencode', node('a', { timeout: 9 }))).limits, { timeoutMs: 9 });
    assert.deepEqual((await imported('opencode', node('a', { timeout: { startup: 1, request: 2 } }))).limits, {
      startTimeoutMs: 1,
      timeoutMs: 2,
    });
  });

  it('allows nothing for an empty allow-list, and everything for *', async () => {
    assert.deepEqual((await imported('copilot-cli', node('a', { tools: [] }))).toolRules, { '*': 'block' });
    const all = await imported('copilot-cli', node('a', { tools: ['*'] }));
    assert.deepEqual([all.allowedTools, all.toolRules], [[], {}]);
  });

  it('reads a tool filter that is text, or that gives a tool with its arguments', async () => {
    const allowed = async (client: string, fields: object) => (await imported(client, node('a', fields))).allowedTools;
    assert.deepEqual(await allowed('copilot-cli', { tools: '*' }), []);
    assert.deepEqual(await allowed('copilot-cli', { tools: 'read, write' }), ['read', 'write']);
    assert.deepEqual(await allowed('gemini', { includeTools: ['read(path)'] }), ['read']);
  });

  it('asks for the values that only VS Code itself knows', async () => {
    const { notes } = await imported('vscode', node('${workspaceFolder:api}/a.js', { command: '${config:node.path}' }));
    assert.deepEqual(notes, ['Needs a value for config-node.path, workspaceFolder-api.']);
  });

  it("reads Codex's own fields", async () => {
    const local = await imported(
      'codex',
      '[mcp_servers.s]\ncommand = "node"\nenv = { P = "${HOME}", N = 1.10 }\nenv_vars = ["A", { name = "B" }]\nstartup_timeout_sec = 2.5\n' +
        'disabled_tools = ["rm"]\n[mcp_servers.s.tools.push]\napproval_mode = "prompt"\n',
    );
    assert.deepEqual(local.connection.env, { P: '$${HOME}', N: '1.10' });
    assert.deepEqual([local.connection.passEnv, local.connection.inheritEnv], [['A', 'B'], 'minimal']);
    assert.deepEqual([local.limits, local.toolRules], [{ startTimeoutMs: 2500 }, { rm: 'block', push: 'ask' }]);
    const remote = await imported(
      'codex',
      `[mcp_servers.s]\nurl = "${url}"\nbearer_token_env_var = "T"\nenv_http_headers = { X-Org = "ORG" }\n`,
    );
    assert.deepEqual(remote.connection.headers, { 'X-Org': '${env:ORG:-}', Authorization: 'Bearer ${env:T}' });
  });

  it("refuses a token where Codex wants a variable's name, which would be kept and shown as plain text", async () => {
    const token = `ghp_${'A1b2'.repeat(9)}`;
    const { problems } = await imported('codex', `[mcp_servers.s]\nurl = "${url}"\nbearer_token_env_var = "${token}"`);
    assert.match(problems[0].message, /takes the name of a variable, not its value/);
    assert.ok(!rig.stateText().includes(token));
  });

  it('shows a blank by its name in the command that the user agrees to', async () => {
    const { servers: found } = await rig.call('import.scan', { text: 'uvx notes --token "<your-token>"' });
    assert.equal(found[0].summary, 'uvx notes --token <your-token>');
  });

  it('reads the forms that a command takes', async () => {
    const line = ({ connection }) => [connection.command, ...connection.args];
    assert.deepEqual(line(await imported('opencode', { type: 'local', command: ['npx', '-y', 'x'] })), [
      'npx',
      '-y',
      'x',
    ]);
    assert.deepEqual(line(await imported('zed', { source: 'custom', command: { path: 'uvx', args: ['x'] } })), [
      'uvx',
      'x',
    ]);
    assert.deepEqual(line(await imported('cursor', { command: 'npx -y "a b"', args: ['c'] })), [
      'npx',
      '-y',
      'a b',
      'c',
    ]);
    assert.deepEqual(line(await imported('cursor', { command: ' /opt/My App/run ' })), ['/opt/My App/run']);
    assert.match((await imported('claude-code', { command: 'cargo run' })).notes[0], /one program name/);
  });

  it('carries over OAuth clients', async () => {
    const cursor = await imported('cursor', {
      url,
      auth: { CLIENT_ID: 'id', CLIENT_SECRET: 'hush-hush-1', scopes: ['a'] },
    });
    assert.deepEqual(cursor.connection.auth, {
      type: 'oauth',
      clientId: 'id',
      clientSecret: 'hush-hush-1',
      scopes: ['a'],
    });
    assert.ok(!rig.stateText().includes('hush-hush-1'));
    const claude = await imported('claude-code', {
      type: 'http',
      url,
      oauth: { clientId: 'id', callbackPort: 8123, scopes: 'a b' },
    });
    assert.deepEqual(claude.connection.auth, { type: 'oauth', clientId: 'id', callbackPort: 8123, scopes: ['a', 'b'] });
    assert.deepEqual((await imported('opencode', { type: 'remote', url, oauth: false })).connection.auth, {
      type: 'none',
    });
  });

  it('reports each field that it does not honour, as a note and with its line', async () => {
    const { notes, problems, enabled, connection } = await imported(
      'claude-code',
      node('a', { cwd: 'x', disabled: true, alwaysLoad: true }),
    );
    assert.deepEqual([enabled, connection.cwd], [true, undefined]);
    assert.deepEqual(notes, [
      'Claude Code ignores "cwd", and so does the hub.',
      'Claude Code ignores "disabled", and so does the hub.',
      '"alwaysLoad" is not carried over.',
    ]);
    assert.deepEqual(
      problems.map(({ line }) => line),
      [8, 9, 10],
    );
    assert.deepEqual((await imported('gemini', { url, oauth: { clientId: 'a', tokenUrl: url } })).notes, [
      '"oauth.tokenUrl" is not carried over.',
    ]);
  });

  it('reads a file as people save it like a clean one', async () => {
    const clean = '{"mcpServers":{"s":{"command":"node","env":{"ID":"12345678901234567890","V":"1.10","ON":"true"}}}}';
    const messy =
      '\uFEFF// mine\r\n{"mcpServers":{"s":{/* it */"command":"node",\r\n"env":{"ID":12345678901234567890,"V":1.10,"ON":true,},},},}\r\n';
    const { connection } = await imported('cursor', clean);
    const entry = JSON.parse(clean).mcpServers;
    for (const text of [
      messy,
      JSON.stringify(entry),
      JSON.stringify({ servers: entry }),
      JSON.stringify({ mcp: { servers: entry } }),
    ]) {
      const result = await imported('cursor', text);
      assert.deepEqual([result.connection, result.problems], [connection, []]);
    }
  });

  it('gives names in any script distinct slugs', async () => {
    const names = ['Погода', '天气', 'My Server', 'my-server', '__proto__'];
    const file = rig.put('in.json', servers(Object.fromEntries(names.map((name) => [name, node('a')]))));
    const report = await rig.call('import.apply', { files: [file] });
    assert.deepEqual(
      report.servers.map(({ name, status }) => [name, status]),
      names.map((name) => [name, 'new']),
    );
    assert.equal(new Set(rig.store.current.services.map(({ slug }) => slug)).size, 5);
  });
});

describe('where AI tools keep their files', () => {
  const places = (machine: Machine) =>
    Object.fromEntries(KNOWN_CLIENTS.map((client) => [client.id, client.userFiles(machine)[0]]));

  it('on Linux, following their variables', () => {
    const found = places(
      new Machine(
        { XDG_CONFIG_HOME: '/x', CODEX_HOME: '/c', CLAUDE_CONFIG_DIR: '/d', GEMINI_CLI_HOME: '/g' },
        'linux',
        '/home/u',
        () => [],
      ),
    );
    assert.deepEqual(found, {
      'claude-code': '/d/.claude.json',
      'claude-desktop': '/x/Claude/claude_desktop_config.json',
      cursor: '/home/u/.cursor/mcp.json',
      gemini: '/g/.gemini/settings.json',
      codex: '/c/config.toml',
      vscode: '/x/Code/User/mcp.json',
      'copilot-cli': '/home/u/.copilot/mcp-config.json',
      windsurf: '/home/u/.codeium/windsurf/mcp_config.json',
      cline: '/home/u/.cline/data/settings/cline_mcp_settings.json',
      roo: '/x/Code/User/globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json',
      zed: '/x/zed/settings.json',
      opencode: '/x/opencode/opencode.json',
    });
  });

  it("where Cline's variables move its folder", () => {
    const cline = (variables) => places(new Machine(variables, 'linux', '/home/u', () => [])).cline;
    assert.equal(cline({ CLINE_DIR: '/c' }), '/c/data/settings/cline_mcp_settings.json');
    assert.equal(cline({ CLINE_DIR: '/c', CLINE_DATA_DIR: '/d' }), '/d/settings/cline_mcp_settings.json');
  });

  it('on macOS', () => {
    const found = places(new Machine({}, 'darwin', '/Users/u', () => []));
    assert.equal(found['claude-desktop'], '/Users/u/Library/Application Support/Claude/claude_desktop_config.json');
    assert.equal(found.vscode, '/Users/u/Library/Application Support/Code/User/mcp.json');
    assert.equal(found.zed, '/Users/u/.config/zed/settings.json');
  });

  it('on Windows, packaged or not', () => {
    const list = (folder) => (folder.endsWith('Packages') ? ['Claude_abc', 'Other'] : []);
    const found = places(new Machine({ APPDATA: 'D:\\Roam' }, 'win32', 'C:\\Users\\u', list));
    assert.equal(found['claude-code'], 'C:\\Users\\u\\.claude.json');
    assert.equal(found.zed, 'D:\\Roam\\Zed\\settings.json');
    assert.equal(
      found['claude-desktop'],
      'C:\\Users\\u\\AppData\\Local\\Packages\\Claude_abc\\LocalCache\\Roaming\\Claude\\claude_desktop_config.json',
    );
  });
});
