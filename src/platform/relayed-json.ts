import { parseBoundedJson } from './json';
import { mayHoldLongInteger } from './long-integers';
import { getOrCreate } from './memo';

// Not in TypeScript's library for Node 20, which lacks it.
const { rawJSON } = JSON as { rawJSON?: (source: string) => unknown };

/**
 * `parseBoundedJson` for a message that is passed on. A number cannot hold a 64-bit id, so from Node 22 on the object
 * or array around one remembers its digits, and `JSON.stringify` writes them again. A copy of that object does not.
 */
export function parseRelayedJson(text: string): unknown {
  const json = parseBoundedJson(text);
  if (!rawJSON || !mayHoldLongInteger(text)) return json;

  const exact = new Map<object, Map<string, unknown>>();
  const revived: unknown = JSON.parse(
    text,
    function (this: object, key, value: unknown, { source = '' }: { source?: string } = {}) {
      if (typeof value === 'number' && !Number.isSafeInteger(value) && /^-?\d+$/.test(source)) {
        getOrCreate(exact, this, () => new Map<string, unknown>()).set(key, rawJSON(source));
      }
      return value;
    },
  );
  for (const [holder, numbers] of exact) {
    const toJSON = (): object =>
      Array.isArray(holder)
        ? holder.map((item: unknown, at) => numbers.get(String(at)) ?? item)
        : { ...holder, ...Object.fromEntries(numbers) };
    if (!Object.hasOwn(holder, 'toJSON')) Object.defineProperty(holder, 'toJSON', { value: toJSON });
  }
  return revived;
}
