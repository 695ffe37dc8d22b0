import type { Path } from '../config/syntax';
import type { ClientDescription, Toggle } from '../description';

/** The flag that switches off the entry at `path`. */
export function toggleAt(client: ClientDescription, path: Path): Toggle | undefined {
  return isInNewerTable(client, path) ? client.newerTable?.toggle : client.toggle;
}

export function isInNewerTable({ wrapper, newerTable }: ClientDescription, path: Path): boolean {
  return path.length === 3 && path[0] === wrapper && path[1] === newerTable?.key;
}

export function offValue(toggle: Toggle): boolean {
  return toggle === 'disabled';
}
