import { styleText } from 'node:util';

// All that the CLI prints for people is a `Line`, and rendering one escapes it. So no text from a server, an agent or a
// config file can move the cursor, reorder what is shown or pose as a line of ours.

type Style = 'bold' | 'dim' | 'green' | 'yellow' | 'red' | 'cyan';
export type Span = string | { style: Style; text: string };
export type Line = Span | Span[];

const styled =
  (style: Style) =>
  (text: string): Span => ({ style, text });

export const bold = styled('bold');
export const dim = styled('dim');
export const good = styled('green');
export const warn = styled('yellow');
export const bad = styled('red');
/** Something to type. */
export const code = styled('cyan');

/** Controls other than tab and line feed, bidirectional controls, Unicode's line breaks and its invisible tags. */
const UNSAFE = /[^\P{Cc}\t\n]|[\p{Bidi_Control}\u2028\u2029\u{E0000}-\u{E007F}]/gu;

/** Writes unsafe characters as `\uXXXX`. In JSON and TOML that leaves every value as it was. */
export function escapeUnsafe(text: string): string {
  return text.replaceAll(UNSAFE, (character) =>
    character
      .split('')
      .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
      .join(''),
  );
}

export function textOf(span: Span): string {
  return escapeUnsafe(typeof span === 'string' ? span : span.text).replaceAll('\n', '\\n');
}

export function render(line: Line, colour: boolean): string {
  if (Array.isArray(line)) return line.map((span) => render(span, colour)).join('');
  if (!colour || typeof line === 'string') return textOf(line);
  return styleText(line.style, textOf(line), { validateStream: false });
}

/** Text whose line breaks are meant. */
export function linesOf(text: string): string[] {
  return text.replace(/\r?\n$/, '').split(/\r?\n/);
}

export function jsonLines(value: unknown): string[] {
  return linesOf(JSON.stringify(value, undefined, 2));
}

export function indent(lines: Line[]): Line[] {
  return lines.map((line) => ['  ', line].flat());
}

/** A suggestion of what to run next. */
export function hint(purpose: string, command: string): Line {
  return [`${purpose}: `, code(`patchbay ${command}`)];
}

/** A process's first `toLocaleString` loads locale data, which is slow, so small numbers go without. */
export function grouped(amount: number): string {
  return Number.isInteger(amount) && amount < 1000 ? String(amount) : amount.toLocaleString('en');
}
