import { isJsonObject } from '../model/mcp';
import { stringifyRelayed } from '../platform/long-integers';

const MAX_UNCUT_LENGTH = 100;

export interface JsonHead {
  /** The value as JSON, or only the beginning of that. */
  text: string;
  /** The length of the whole, which is a lower estimate where `text` is cut. */
  size: number;
}

/** Serializes about the first `limit` characters of a value, without paying for the rest of a huge one. */
export function jsonHead(value: unknown, limit: number): JsonHead {
  const size = leastLength(value);
  if (size <= limit) {
    const text = stringifyRelayed(value);
    return { text: text.slice(0, limit), size: text.length };
  }
  return { text: stringifyRelayed(beginningOf(value, { left: limit })).slice(0, limit), size };
}

function leastLength(value: unknown): number {
  if (typeof value === 'string') return value.length + 2;
  let length = 1;
  if (Array.isArray(value)) {
    for (const item of value) length += leastLength(item) + 1;
  } else if (isJsonObject(value)) {
    for (const key in value) if (value[key] !== undefined) length += key.length + 4 + leastLength(value[key]);
  }
  return length;
}

/** Spends no more of the budget than the JSON has characters, so the copy's JSON begins exactly as the original's. */
function beginningOf(value: unknown, budget: { left: number }): unknown {
  if (typeof value === 'string') {
    // A long integer is a short string that must stay whole, and is written with fewer characters than it has.
    if (value.length <= MAX_UNCUT_LENGTH) {
      budget.left -= stringifyRelayed(value).length;
      return value;
    }
    const start = value.slice(0, Math.max(0, budget.left));
    budget.left -= start.length + 1;
    return start;
  }
  budget.left--;
  if (Array.isArray(value)) {
    const items: unknown[] = [];
    while (items.length < value.length && budget.left > 0) items.push(beginningOf(value[items.length], budget));
    return items;
  }
  if (!isJsonObject(value)) return value;
  const entries: [string, unknown][] = [];
  for (const key in value) {
    if (budget.left <= 0) break;
    if (value[key] === undefined) continue;
    budget.left -= key.length;
    entries.push([key, beginningOf(value[key], budget)]);
  }
  return Object.fromEntries(entries);
}
