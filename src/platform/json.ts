import { HubError } from '../model/errors';
import { LIMITS } from '../model/limits';
import { closingQuote } from './json-string';

const QUOTE = 0x22;

/** `JSON.parse` for text from outside. Depth is checked first, as parsing a deep message is what exhausts memory. */
export function parseBoundedJson(text: string): unknown {
  if (nestsTooDeep(text)) throw new HubError('invalid', `The JSON nests deeper than ${LIMITS.nesting} levels.`);
  return JSON.parse(text);
}

export function nestsTooDeep(text: string): boolean {
  // Each level takes two brackets.
  if (text.length <= 2 * LIMITS.nesting) return false;
  let depth = 0;
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) index = closingQuote(text, index);
    else if (code === 0x5d || code === 0x7d) depth--;
    else if ((code === 0x5b || code === 0x7b) && ++depth > LIMITS.nesting) return true;
  }
  return false;
}

/** The 1-based line that holds `offset`. */
export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split('\n').length;
}
