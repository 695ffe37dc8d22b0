import { parseBoundedJson } from './json';
import { markLongIntegers } from './long-integers';

/** `parseBoundedJson` for a message that is passed on. Write it again with `stringifyRelayed`. */
export function parseRelayedJson(text: string): unknown {
  return parseBoundedJson(markLongIntegers(text));
}
