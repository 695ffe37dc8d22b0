import { existsSync, readdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { writePrivateFile } from '../platform/files';

const SETS_KEPT = 5;
const SET_NAME = /^\d{4}-\d\d-\d\dT[\d-]+Z$/;

interface Original {
  file: string;
  text: string;
}

/** Copies config files, as they were read. Returns the folder of the copies. */
export function backUp(home: string, documents: readonly Original[]): string {
  return addSet(join(home, 'backups', 'mcp'), documents);
}

/** Copies a tool's config as it was before Connect, to where no import or later edit pushes it out. */
export function keepOriginal(home: string, client: string, document: Original): void {
  addSet(join(home, 'backups', 'before-connect', client), [document]);
}

/** Drops the oldest sets in `root`. */
function addSet(root: string, documents: readonly Original[]): string {
  const nameAt = (time: number): string => new Date(time).toISOString().replaceAll(/[:.]/g, '-');
  let time = Date.now();
  while (existsSync(join(root, nameAt(time)))) time++;
  const name = nameAt(time);

  const copies = documents.map(({ file, text }, index) => ({ copy: `${index + 1}-${basename(file)}`, file, text }));
  for (const { copy, text } of copies) writePrivateFile(join(root, name, copy), text);
  const index = { version: 1, files: copies.map(({ copy, file }) => ({ copy, file })) };
  writePrivateFile(join(root, name, 'index.json'), `${JSON.stringify(index, undefined, 2)}\n`);

  // The new set is spared by name, in case the clock was set back.
  const older = readdirSync(root).filter((set) => SET_NAME.test(set) && set !== name);
  for (const set of older.sort().slice(0, 1 - SETS_KEPT)) rmSync(join(root, set), { recursive: true, force: true });
  return join(root, name);
}
