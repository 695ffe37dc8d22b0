import assert from 'node:assert/strict';
import { readFileSync, realpathSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { readZip } from '@vscode/vsce/out/zip';
import spawn from 'cross-spawn';
import { name, version } from '../../package.json';
import { BUNDLES } from '../../src/control/bundles';
import { CliUser, invokeOverRest } from '../support/cli';
import { MOCK_SERVER } from '../support/mock';
import { scratchFolder } from '../support/scratch-home';

const CHECKOUT = resolve(__dirname, '../..');
const GIT_URL = `git+${pathToFileURL(CHECKOUT).href}`;

/** npm still finds its own settings and cache through the variables that `npm run` sets. */
function npm(args: string[], cwd = CHECKOUT) {
  const env = { ...process.env, npm_config_audit: 'false', npm_config_fund: 'false' };
  const { status, stdout, stderr } = spawn.sync('npm', args, { cwd, env, encoding: 'utf8' });
  assert.equal(status, 0, `npm ${args.join(' ')} failed:\n${stdout}${stderr}`);
  return stdout;
}

function install(source: string) {
  const folder = scratchFolder('installed');
  npm(['install', '--prefix', folder, source], folder);
  return join(folder, 'node_modules/.bin/patchbay');
}

function installGlobally(source: string) {
  const folder = scratchFolder('global');
  npm(['install', '--global', '--prefix', folder, source], folder);
  return join(folder, process.platform === 'win32' ? '' : 'bin', 'patchbay');
}

async function doTheMainJob(program: string) {
  const keychain = createRequire(realpathSync(program))('@napi-rs/keyring');
  assert.equal(typeof keychain.Entry, 'function');

  const user = new CliUser([program]);
  try {
    const config = user.write('.cursor/mcp.json', {
      mcpServers: { mock: { command: process.execPath, args: [MOCK_SERVER, '{}'] } },
    });
    await user.text(['import', '--yes']);
    await user.text(['demo']);
    assert.match(await user.text(['call', 'demo.greet']), /Hello, world/);

    const agent = await user.json(['agent', 'add', 'script', '--allow', 'mock.*']);
    const result = await invokeOverRest(await user.serve(), agent, 'mock.echo', { text: 'through the hub' });
    assert.equal(result.content[0].text, 'through the hub');

    await user.text(['connect', 'cursor', '--yes']);
    const { command, args } = JSON.parse(readFileSync(config, 'utf8')).mcpServers.hub;
    const client = new Client({ name: 'cursor', version: '1' });
    await client.connect(new StdioClientTransport({ command, args, env: user.env as Record<string, string> }));
    const { tools } = await client.listTools().finally(() => client.close());
    assert.ok(tools.some((tool) => tool.name === 'mock__echo'));
  } finally {
    await user.close();
  }
}

describe('what is published', function () {
  this.timeout(600_000);

  it('installs from npm pack, with nothing but the bundles in it, and does the main job', async () => {
    const folder = scratchFolder('packed');
    const [{ filename, files }] = JSON.parse(npm(['pack', '--json', '--silent', '--pack-destination', folder]));
    const extras = files.map(({ path }) => path).filter((path) => !/^(LICENSE|\w+\.md|package\.json)$/.test(path));
    const bundles = ['THIRD-PARTY-NOTICES.txt', 'extension.js', ...BUNDLES].sort();
    assert.deepEqual(
      extras.sort(),
      bundles.map((file) => `dist/${file}`),
    );
    await doTheMainJob(installGlobally(join(folder, filename)));
  });

  it('installs from a git URL into a project, and does the main job', () => doTheMainJob(install(GIT_URL)));

  it('installs from a git URL globally, and does the main job', () => doTheMainJob(installGlobally(GIT_URL)));

  it("puts into another platform's .vsix only what runs, with that platform's keychain binding", async () => {
    npm(['run', 'package', '--', '--target', 'win32-arm64']);
    const vsix = join(CHECKOUT, `${name}-win32-arm64-${version}.vsix`);
    const entries = await readZip(vsix, (path) => path.startsWith('extension/'));
    rmSync(vsix);

    const files = [...entries.keys()].map((path) => path.replace('extension/', ''));
    const shipped = /^(dist\/|media\/(?!screenshots)|(package\.json|readme\.md|changelog\.md|license\.txt)$)/;
    assert.deepEqual(
      files.filter((file) => !shipped.test(file)),
      [],
    );
    assert.deepEqual(
      files.filter((file) => file.endsWith('.node')),
      ['dist/node_modules/@napi-rs/keyring-win32-arm64-msvc/keyring.win32-arm64-msvc.node'],
    );
    assert.match(String(entries.get('extension/dist/third-party-notices.txt')), /^zod \S+ \(MIT\)\s+MIT License/m);
  });
});
