import { unescape as percentDecode } from 'node:querystring';
import { MASK } from '../model/control/credentials';
import { findThroughEscapes, withoutUnfinishedEscape, type Range } from './escapes';

const MIN_LENGTH = 4;
/** A shorter secret turns up inside other words by chance, so it counts only where it stands alone. */
const DISTINCTIVE_LENGTH = 8;
const DISTINCTIVE_LINE_LENGTH = 16;

// Blanking every "postgres" in a log would ruin the log, and tell its reader the password.
const EVERYDAY_WORD =
  /^(true|false|none|null|test|root|user|admin|token|secret|password|default|postgres|mysql|redis)$/i;

const MAX_UNSEARCHED = 256;

/** Scrubs known secrets from text. It never forgets one: a rotated secret may still be valid, or stand in a log. */
export class Redactor {
  private readonly learned = new Set<string>();
  private readonly known = new Set<string>();
  private readonly unsearched: (() => string[])[] = [];

  learn(secret: string): void {
    if (this.learned.has(secret)) return;
    this.learned.add(secret);
    for (const piece of piecesOf(secret)) {
      if (piece.length < MIN_LENGTH || EVERYDAY_WORD.test(piece)) continue;
      for (const spelling of spellingsOf(piece)) this.known.add(spelling);
    }
  }

  /** Learns what `search` finds, before anything is scrubbed. Searching is slow, and listing tools scrubs nothing. */
  learnLater(search: () => string[]): void {
    if (this.unsearched.push(search) > MAX_UNSEARCHED) this.catchUp();
  }

  text(text: string): string {
    if (this.spellings.size === 0) return text;
    // All places are found before any is replaced, so that overlapping secrets leave no part of each other behind.
    const ranges = findThroughEscapes(text, (plain) => this.secretsIn(plain));
    return ranges.length === 0 ? text : blank(text, ranges);
  }

  /** Scrubs the head of a longer text, whose cut may have fallen inside a secret. */
  head(text: string): string {
    const scrubbed = withoutUnfinishedEscape(this.text(text));
    const cutSecrets = findThroughEscapes(scrubbed, (plain) => this.cutSecretIn(plain));
    return scrubbed.slice(0, Math.min(...cutSecrets.map(([start]) => start)));
  }

  /** Scrubs the strings and keys of a JSON value. The value itself is left as it is. */
  value<T>(json: T): T {
    // Only strings change, so the shape is still that of T.
    return this.spellings.size === 0 ? json : (this.scrub(json) as T);
  }

  /** The same for a value that is only stored, and so may have a mask in place of a number such as a PIN. */
  payload(json: unknown): unknown {
    return this.spellings.size === 0 ? json : this.scrub(json, true);
  }

  private get spellings(): Set<string> {
    if (this.unsearched.length > 0) this.catchUp();
    return this.known;
  }

  private catchUp(): void {
    for (const search of this.unsearched.splice(0)) for (const secret of search()) this.learn(secret);
  }

  private secretsIn(text: string): Range[] {
    const ranges: Range[] = [];
    for (const spelling of this.spellings) {
      for (let start = text.indexOf(spelling); start !== -1; start = text.indexOf(spelling, start + spelling.length)) {
        const end = start + spelling.length;
        if (spelling.length >= DISTINCTIVE_LENGTH || standsAlone(text, start, end)) ranges.push([start, end]);
      }
    }
    return ranges;
  }

  /** The longest end of `text` that begins a secret, if there is one. */
  private cutSecretIn(text: string): Range[] {
    let earliest = text.length;
    for (const spelling of this.spellings) {
      const opening = spelling.charAt(0);
      let start = text.indexOf(opening, text.length - spelling.length);
      while (start !== -1 && !spelling.startsWith(text.slice(start))) start = text.indexOf(opening, start + 1);
      if (start !== -1) earliest = Math.min(earliest, start);
    }
    return earliest < text.length ? [[earliest, text.length]] : [];
  }

  private scrub(json: unknown, numbersToo = false): unknown {
    if (typeof json === 'string') return this.text(json);
    if (typeof json === 'number' && numbersToo && this.known.has(String(json))) return MASK;
    if (Array.isArray(json)) return json.map((item) => this.scrub(item, numbersToo));
    if (typeof json !== 'object' || json === null) return json;
    return Object.fromEntries(
      Object.entries(json).map(([key, item]) => [this.text(key), this.scrub(item, numbersToo)]),
    );
  }
}

/** What a server may print of a secret: the token without its scheme, a decoded password, one line of a key. */
function piecesOf(secret: string): Set<string> {
  const trimmed = secret.trim();
  const lines = trimmed.split(/[\r\n]+|(?:\\[rn])+/).map((line) => line.trim());
  return new Set([
    trimmed,
    trimmed.replace(/^(bearer|basic|token)\s+/i, ''),
    percentDecode(trimmed),
    /:\/\/[^\s:/]*:(\S+)@/.exec(trimmed)?.[1] ?? '',
    ...lines.filter((line) => line.length >= DISTINCTIVE_LINE_LENGTH),
  ]);
}

function spellingsOf(piece: string): string[] {
  const inJson = escapeForJson(piece);
  const inForm = new URLSearchParams({ '': piece }).toString().slice(1);
  const bytes = Buffer.from(piece);
  const inBase64 = piece.length >= DISTINCTIVE_LENGTH ? [bytes.toString('base64').replaceAll('=', '')] : [];
  // Tool results often hold JSON as text, which is then escaped a second time.
  return [piece, inJson, escapeForJson(inJson), inForm, encodeURIComponent(bytes.toString()), ...inBase64];
}

function escapeForJson(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

function standsAlone(text: string, start: number, end: number): boolean {
  const before = text.slice(Math.max(0, start - 3), start);
  const followsEscape = /(\\[nrt]|%[\dA-F]{2})$/.test(before);
  return (followsEscape || !/[a-z\d]$/i.test(before)) && !/[a-z\d]/i.test(text.charAt(end));
}

function blank(text: string, ranges: Range[]): string {
  let result = '';
  let position = 0;
  for (const [start, end] of ranges.sort((a, b) => a[0] - b[0])) {
    if (start >= position) result += text.slice(position, start) + MASK;
    position = Math.max(position, end);
  }
  return result + text.slice(position);
}
