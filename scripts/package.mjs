// npm run package [-- --target PLATFORM…|all]
// Writes the .vsix in the project's root. Only the keychain binding is native; with no target it is this machine's.
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { fail, npm, run } from './support/run.mjs';
import { setUp } from './support/set-up.mjs';

const TARGETS = {
  'alpine-arm64': { os: 'linux', cpu: 'arm64', libc: 'musl' },
  'alpine-x64': { os: 'linux', cpu: 'x64', libc: 'musl' },
  'darwin-arm64': { os: 'darwin', cpu: 'arm64' },
  'darwin-x64': { os: 'darwin', cpu: 'x64' },
  'linux-arm64': { os: 'linux', cpu: 'arm64', libc: 'glibc' },
  'linux-armhf': { os: 'linux', cpu: 'arm', libc: 'glibc' },
  'linux-x64': { os: 'linux', cpu: 'x64', libc: 'glibc' },
  'win32-arm64': { os: 'win32', cpu: 'arm64' },
  'win32-x64': { os: 'win32', cpu: 'x64' },
};
const KEYRING = '@napi-rs/keyring';
const { name, version, optionalDependencies } = JSON.parse(readFileSync('package.json', 'utf8'));

/** Gives the folder whose node_modules holds the keychain binding for `target`. */
function fetchKeyring(target) {
  const folder = resolve('.cache/keyring', target);
  const platform = Object.entries(TARGETS[target]).map(([key, value]) => `--${key}=${value}`);
  const wanted = `${KEYRING}@${optionalDependencies[KEYRING]}`;
  npm(['install', '--prefix', folder, ...platform, '--no-audit', '--no-fund', '--loglevel=error', wanted]);
  return folder;
}

/** Packs a copy, so that dist stays free of native code and vsce does not walk the caches. */
async function pack(target) {
  const stage = mkdtempSync(join(tmpdir(), 'patchbay-vsix-'));
  process.on('exit', () => rmSync(stage, { recursive: true, force: true }));
  const shipped = /^(dist|media|package\.json|\.vscodeignore|LICENSE|.*\.md)$/;
  for (const entry of readdirSync('.').filter((entry) => shipped.test(entry))) {
    cpSync(entry, join(stage, entry), { recursive: true });
  }

  const scope = join(target ? fetchKeyring(target) : '.', 'node_modules/@napi-rs');
  for (const entry of readdirSync(scope).filter((entry) => entry.startsWith('keyring'))) {
    cpSync(join(scope, entry), join(stage, 'dist/node_modules/@napi-rs', entry), {
      recursive: true,
      filter: (file) => !/(README\.md|\.d\.ts|keytar\.js)$/.test(file),
    });
  }

  const { createVSIX } = await import('@vscode/vsce');
  await createVSIX({
    cwd: stage,
    target,
    packagePath: resolve(`${[name, target, version].filter(Boolean).join('-')}.vsix`),
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
}

const { target: asked = [] } = parseArgs({ options: { target: { type: 'string', multiple: true } } }).values;
const targets = asked.includes('all') ? Object.keys(TARGETS) : asked;
const unknown = targets.find((target) => !Object.hasOwn(TARGETS, target));
if (unknown) fail(`There is no target "${unknown}". Use all, or one of: ${Object.keys(TARGETS).join(', ')}.`);

setUp();
// What an earlier build left there would ship too.
rmSync('dist', { recursive: true, force: true });
run(process.execPath, ['scripts/build.mjs']);
if (targets.length === 0) await pack();
for (const target of targets) await pack(target);
