// npm runs this after `npm install` in a clone, before `npm pack`, and when it installs Patchbay from git.
import { cpSync, existsSync, readFileSync, realpathSync, unlinkSync } from 'node:fs';
import { join, sep } from 'node:path';
import { run } from './support/run.mjs';
import { setUp } from './support/set-up.mjs';

const KEYCHAIN_BINDING = 'node_modules/@napi-rs';

/**
 * To build a package from git, npm runs `npm install` in a temporary clone, and hands `--global` down to that too. So
 * the clone gets no dependencies, and a link to it replaces the folder that npm has made ready for the package.
 */
function restoreGlobalFolder() {
  const { npm_config_cache: cache, npm_config_global_prefix: prefix } = process.env;
  const clone = realpathSync('.');
  if (!cache || !prefix || !existsSync(cache) || !clone.startsWith(realpathSync(cache) + sep)) return;
  const { name } = JSON.parse(readFileSync('package.json', 'utf8'));
  const folder = join(prefix, process.platform === 'win32' ? '' : 'lib', 'node_modules', name);
  if (!existsSync(folder) || realpathSync(folder) !== clone) return;
  unlinkSync(folder);
  cpSync(KEYCHAIN_BINDING, join(folder, KEYCHAIN_BINDING), { recursive: true });
}

if (!existsSync('node_modules/esbuild')) setUp();
restoreGlobalFolder();
run(process.execPath, ['scripts/build.mjs']);
