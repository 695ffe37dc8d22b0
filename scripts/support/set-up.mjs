import { existsSync, readFileSync } from 'node:fs';
import { fail, npm } from './run.mjs';

const readJson = (file) => JSON.parse(readFileSync(file, 'utf8'));

/** Makes a fresh clone ready to build, and costs next to nothing when it is. */
export function setUp() {
  const needed = readJson('package.json').engines.node.replace('>=', '');
  if (process.versions.node.localeCompare(needed, 'en', { numeric: true }) < 0) {
    fail(`Patchbay needs Node ${needed} or later, and this is ${process.versions.node}.`);
  }
  if (isInstalled()) return;
  console.log('Installing dependencies…');
  // The npm that runs this script hands its own flags down. No dependency needs its install script, and ours leads here.
  const here = ['--no-global', '--location=project', '--no-dry-run', '--include=dev', '--include=optional'];
  npm(['ci', ...here, '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error']);
}

/** npm writes its record of what it installed last, so an interrupted install has none. */
function isInstalled() {
  const record = 'node_modules/.package-lock.json';
  if (!existsSync(record)) return false;
  const installed = readJson(record).packages;
  return Object.entries(readJson('package-lock.json').packages).every(
    ([path, { version, optional }]) => path === '' || optional || installed[path]?.version === version,
  );
}
