import type { Problem } from '../model/errors';

const ZERO_WIDTH_SPACE = '\u200b';

/**
 * Makes text from a server, agent or config file safe for the editor's labels and messages, which turn
 * `[label](command:…)` into a link and `$(name)` into an icon. Characters that reorder text are made visible.
 */
export function plain(text: string): string {
  return text
    .replaceAll(/[\p{Cc}\p{Zl}\p{Zp}]+/gu, ' ')
    .replaceAll(/\p{Bidi_Control}/gu, '\ufffd')
    .replaceAll(/(?<=[$\]])\(/g, `${ZERO_WIDTH_SPACE}(`);
}

export function shorten(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length - 1)}…` : text;
}

export function count(amount: number, noun: string): string {
  // Every window counts for its status item, and the first use of a locale costs the editor's thread about 10 ms.
  return `${amount < 1000 ? amount : amount.toLocaleString('en')} ${noun}${amount === 1 ? '' : 's'}`;
}

export function roughly(amount: number): string {
  return `~${amount.toLocaleString('en', { notation: 'compact' }).toLowerCase()}`;
}

/** Token counts are estimates. */
export function tokens(amount: number): string {
  return `${roughly(amount)} tokens`;
}

type Part = string | false | undefined;

export function dotted(...parts: Part[]): string {
  return parts.filter(Boolean).join(' · ');
}

/** For a tooltip. Given as a string, the editor shows it as it is. */
export function lines(...parts: Part[]): string {
  return parts.filter(Boolean).join('\n');
}

export function asJson(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

export function describeProblem({ file, line, message }: Problem): string {
  if (!file || message.includes(file)) return message;
  return `${file}${line ? `, line ${line}` : ''}: ${message}`;
}
