import { homedir } from 'node:os';
import { sep } from 'node:path';
import { structuredPatch } from 'diff';
import type { Problem } from '../../model/errors';
import { bad, dim, good, grouped, warn, type Line } from './text';

export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${grouped(amount)} ${amount === 1 ? noun : plural}`;
}

export function duration(ms: number): string {
  if (ms < 1000) return `${Number(ms.toFixed(ms < 10 ? 1 : 0))} ms`;
  if (ms < 120_000) return `${Number((ms / 1000).toFixed(1))} s`;
  return ms < 7_200_000 ? `${Math.round(ms / 60_000)} min` : `${Math.round(ms / 3_600_000)} h`;
}

/** Local time, as `2027-01-02 13:45:00`. */
export function timestamp(time: string | number): string {
  const date = new Date(time);
  const local = new Date(date.getTime() - date.getTimezoneOffset() * 60_000);
  return local.toJSON()?.slice(0, 19).replace('T', ' ') ?? String(time);
}

export function shortPath(path: string): string {
  const home = homedir();
  return path.startsWith(home + sep) ? `~${path.slice(home.length)}` : path;
}

export function oneLine(text = ''): string {
  return text.trim().replaceAll(/\s+/g, ' ');
}

export function warning(message: string): Line {
  return [warn('warning: '), message];
}

export function problemLine({ file, line, message }: Problem): Line {
  if (file === undefined || message.includes(file)) return warning(message);
  return warning(`${shortPath(file)}${line === undefined ? '' : `:${line}`}: ${message}`);
}

/** The lines that differ, with a few around them. */
export function difference(before: string, after: string): Line[] {
  const { hunks } = structuredPatch('', '', before, after, '', '', { context: 3, stripTrailingCr: true });
  return hunks.flatMap(({ newStart, lines }) => [
    dim(`@@ line ${newStart}`),
    ...lines
      .filter((line) => !line.startsWith('\\'))
      .map((line) => (line.startsWith('+') ? good(line) : line.startsWith('-') ? bad(line) : line)),
  ]);
}

/** For outside text in a command that the user may paste. */
export function shellWord(text: string): string {
  return /^[\w.:/@=-]+$/.test(text) ? text : `'${text.replaceAll("'", String.raw`'\''`)}'`;
}

export function dottedName({ server, tool }: { server: string; tool: string }): string {
  return server === '' ? tool : `${server}.${tool}`;
}
