import { holdsCredential, holdsPassword } from './names';
import { isOrdinary, isSurelyPath, isSwitchValue } from './values';

const SCHEME = /^(bearer|basic|token|apikey)\s+(?=\S)/i;

/** A stretch of text to mask. If it is `secret`, it also goes to the vault and is scrubbed from logs. */
export interface Finding {
  start: number;
  end: number;
  /** The name that it stands under, or the kind of secret. */
  label: string;
  secret: boolean;
}

export function isCredential(name: string, value: string): boolean {
  if (value === '' || !holdsCredential(name) || isSwitchValue(value) || isSurelyPath(value)) return false;
  // Neo4j and others take `AUTH=user/password`, which would pass for a relative path.
  if (holdsPassword(name) || (!name.startsWith('-') && /^\w+\/\S+$/.test(value))) return true;
  // `--auth oauth` picks a method, and `--oauth https://…` is a switch before the server's address.
  return !/auth(entication)?$/i.test(name) || !(/^[A-Za-z_-]{1,16}\d?$/.test(value) || isOrdinary(value));
}

/** A whole value, less its `Bearer`, which helps the reader and gives nothing away. */
export function credential(label: string, value: string): Finding {
  return secretAt(label, [SCHEME.exec(value)?.[0].length ?? 0, value.length]);
}

export function secretAt(label: string, [start, end]: [number, number] = [0, 0]): Finding {
  return { start, end, label, secret: true };
}

export function shift(findings: Finding[], offset: number): Finding[] {
  return findings.map((finding) => ({ ...finding, start: finding.start + offset, end: finding.end + offset }));
}
