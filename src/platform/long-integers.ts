import { randomUUID } from 'node:crypto';
import { closingQuote } from './json-string';

// A number cannot hold a 64-bit id. So between reading a message and writing it, each integer beyond 2^53 is a string:
// a mark, then its digits. Unlike an object, a string comes through the SDK, schemas and copies unchanged.
// The mark means nothing to another process, so whatever leaves this one must go through a function below.

/** Random, so that no text from outside is taken for it. Made on first need, so that until then writing is free. */
let mark: string | undefined;

/** Every integer with fewer is exact as a number. */
const LONG_DIGITS = 16;

/** Prepares a JSON text, or some whole lines of one, for `JSON.parse`. */
export function markLongIntegers(text: string): string {
  if (!mayHoldLongInteger(text)) return text;
  // Not `{15,}`, which takes stack for each digit.
  const tokens = /"|(?<=[:,[\s])-?[1-9]\d{15}\d*(?=\s*(?:[,\]}]|$))/g;
  let marked = '';
  let copied = 0;
  for (let token = tokens.exec(text); token; token = tokens.exec(text)) {
    if (token[0] === '"') {
      tokens.lastIndex = closingQuote(text, token.index) + 1;
    } else if (!Number.isSafeInteger(Number(token[0]))) {
      mark ??= `integer${randomUUID().replaceAll('-', '')}:`;
      marked += `${text.slice(copied, token.index)}"${mark}${token[0]}"`;
      copied = tokens.lastIndex;
    }
  }
  return marked + text.slice(copied);
}

/** Undoes the marking in what `JSON.stringify` wrote. An integer that was quoted in a text, or masked, stays text. */
export function restoreLongIntegers(text: string): string {
  if (!mark || !text.includes(mark)) return text;
  return text.replace(new RegExp(`(?<!\\\\)"${mark}(-?\\d+)"(?!:)|${mark}`, 'g'), '$1');
}

/** `JSON.stringify` for anything that holds part of a relayed message. */
export function stringifyRelayed(value: unknown): string {
  return restoreLongIntegers(JSON.stringify(value));
}

/** Whether the message had a string here. */
export function isText(value: unknown): value is string {
  return typeof value === 'string' && !(mark && value.startsWith(mark));
}

/** For people to read, and for headers: each long integer as a string of its digits. */
export function longIntegersAsText<Value>(value: Value): Value {
  return rewritten(value, (text, known) => text.replaceAll(known, ''));
}

/**
 * For what is checked or stored rather than passed on: each long integer as the nearest number.
 * A value that holds none comes back itself.
 */
export function roundLongIntegers<Value>(value: Value): Value {
  return rewritten(value, restoreLongIntegers);
}

function rewritten<Value>(value: Value, rewrite: (text: string, known: string) => string): Value {
  if (!mark || value === undefined) return value;
  const text = JSON.stringify(value);
  // Only marked strings change, and no type says where those stand.
  return text.includes(mark) ? (JSON.parse(rewrite(text, mark)) as Value) : value;
}

/** Looks at little more than every sixteenth character. A regular expression takes longer than the parsing does. */
export function mayHoldLongInteger(text: string): boolean {
  for (let end = LONG_DIGITS; end < text.length;) {
    let before = end;
    while (isDigit(text, before)) before--;
    if (end - before < LONG_DIGITS) {
      end = before + LONG_DIGITS;
    } else {
      if (/[:,[\s-]/.test(text.charAt(before))) return true;
      while (isDigit(text, end)) end++;
    }
  }
  return false;
}

function isDigit(text: string, index: number): boolean {
  const code = text.charCodeAt(index);
  return code >= 0x30 && code <= 0x39;
}
