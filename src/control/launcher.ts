import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { cp, mkdir, mkdtemp, readdir, readFile, rename, rm, stat, utimes, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { basename, dirname, join } from 'node:path';
import compare from 'semver/functions/compare';
import valid from 'semver/functions/valid';
import { HubError, messageOf } from '../model/errors';
import { VERSION } from '../model/product';
import { BUNDLES } from './bundles';
import type { Command } from './launch/process';
import { copiesFolder, launcherCommand, launcherFile, launcherScript } from './launcher-script';

const KEYRING_SCOPE = '@napi-rs';
/** Older copies stay for a while, as bridges and hubs may be running from them. */
const COPIES_KEPT = 3;
const PROGRAMS_KEPT = 5;

/**
 * Copies the CLI into the state folder, and gives the command that runs it. The command stays the same through
 * updates and removal of the extension, and always runs the newest version that was ever installed.
 */
export async function installLauncher(
  home: string,
  distFolder: string,
  { version = VERSION, program = process.execPath } = {},
): Promise<Command> {
  try {
    await mkdir(copiesFolder(home), { recursive: true, mode: 0o700 });
    await mkdir(dirname(launcherFile(home)), { recursive: true, mode: 0o700 });
    await installCopy(home, distFolder, version);
    const programs = await rememberProgram(home, program);
    // Another version may be installing too. Whoever writes last looks again, so the newest wins.
    for (let written: string | undefined; ;) {
      const [newest, ...older] = await listCopies(home);
      if (!newest || newest === written) {
        await Promise.allSettled(older.slice(COPIES_KEPT - 1).map((copy) => rm(copy, { recursive: true })));
        return launcherCommand(home);
      }
      await replaceFile(launcherFile(home), launcherScript({ home, copy: newest, programs }), 0o700);
      written = newest;
    }
  } catch (error) {
    const message = `Cannot install the patchbay command in ${home}: ${messageOf(error)}`;
    throw new HubError('storage', `${message}. Check the folder's permissions and free space.`, { cause: error });
  }
}

/** Brings the launcher up to date, if a tool was ever connected through it. */
export async function refreshLauncher(home: string, distFolder: string): Promise<void> {
  if (existsSync(launcherFile(home))) await installLauncher(home, distFolder);
}

/** The same for a command, which has no time to compare builds: only a higher version counts. */
export async function upgradeLauncher(home: string, distFolder: string): Promise<void> {
  if (!existsSync(launcherFile(home))) return;
  const [newest] = await listCopies(home).catch(() => []);
  if (!newest || compare(VERSION, basename(newest)) > 0) await installLauncher(home, distFolder);
}

/** A copy is named `<version>+<digest>` and appears whole, so nothing that runs from one sees it change. */
async function installCopy(home: string, distFolder: string, version: string): Promise<void> {
  if (dirname(distFolder) === copiesFolder(home)) return;
  const bundles = await Promise.all(
    BUNDLES.map(async (name) => ({ name, bytes: await readFile(join(distFolder, name)) })),
  );
  const digest = bundles.reduce((hash, { bytes }) => hash.update(bytes), createHash('sha256')).digest('hex');
  const copy = join(copiesFolder(home), `${version}+${digest.slice(0, 12)}`);
  if (!existsSync(copy)) {
    const draft = await mkdtemp(join(copiesFolder(home), 'draft-'));
    try {
      await Promise.all(bundles.map(({ name, bytes }) => writeFile(join(draft, name), bytes, { flush: true })));
      // A package.json further up, in the home folder say, must not turn the bundles into ES modules.
      await writeFile(join(draft, 'package.json'), '{"type":"commonjs"}\n', { flush: true });
      await copyKeyring(distFolder, draft);
      await rename(draft, copy);
    } catch (error) {
      await rm(draft, { recursive: true, force: true });
      if (!existsSync(copy)) throw error;
    }
  }
  // Of two builds of one version, the one installed last counts as newer.
  await utimes(copy, new Date(), new Date());
}

/** The one module that cannot be bundled, with its native part for this platform. It is optional. */
async function copyKeyring(distFolder: string, target: string): Promise<void> {
  const searched = createRequire(join(distFolder, 'hub.js')).resolve.paths(`${KEYRING_SCOPE}/keyring`) ?? [];
  const scope = searched.map((path) => join(path, KEYRING_SCOPE)).find((path) => existsSync(join(path, 'keyring')));
  if (!scope) return;
  for (const name of await readdir(scope)) {
    if (!name.startsWith('keyring')) continue;
    await cp(join(scope, name), join(target, 'node_modules', KEYRING_SCOPE, name), {
      recursive: true,
      dereference: true,
    });
  }
}

/** The newest first. */
async function listCopies(home: string): Promise<string[]> {
  const names = (await readdir(copiesFolder(home))).filter((name) => valid(name));
  const copies = await Promise.all(
    names.map(async (name) => {
      const path = join(copiesFolder(home), name);
      return { name, path, time: (await stat(path).catch(() => undefined))?.mtimeMs ?? 0 };
    }),
  );
  return copies.sort((a, b) => compare(b.name, a.name) || b.time - a.time).map(({ path }) => path);
}

async function rememberProgram(home: string, program: string): Promise<string[]> {
  const file = join(copiesFolder(home), 'programs.txt');
  const known = (await readFile(file, 'utf8').catch(() => '')).split('\n');
  // One that is gone is forgotten: its path, as under /tmp for an AppImage, may become someone else's.
  const programs = [...new Set([program, ...known.filter((path) => existsSync(path))])].slice(0, PROGRAMS_KEPT);
  await replaceFile(file, programs.join('\n'), 0o600);
  return programs;
}

async function replaceFile(file: string, text: string, mode: number): Promise<void> {
  if ((await readFile(file, 'utf8').catch(() => undefined)) === text) return;
  const atomically = await import('atomically');
  await atomically.writeFile(file, text, { mode, chown: false });
}
