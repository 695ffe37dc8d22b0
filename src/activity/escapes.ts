export type Range = [start: number, end: number];

/** Encoders differ in what they escape: Go writes `&` as `\u0026`, .NET `+` as `\u002B`, and PHP `/` as `\/`. */
const OPTIONAL_ESCAPE = /\\[u/]|%[2-7][\da-f]/i;
const ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])|%[2-7][\da-fA-F]/g;
const ESCAPE_HERE = new RegExp(ESCAPE.source, 'y');
const UNFINISHED_ESCAPE = /\\{1,8}(u[\da-f]{0,3})?$|%[\da-f]?$/i;

/** A URL in JSON, as the text of a JSON message. */
const MAX_LEVELS = 3;

/** Runs `find` on a text, and again with each level of JSON and URL escapes undone. The ranges are in `text` itself. */
export function findThroughEscapes(text: string, find: (text: string) => Range[], levels = MAX_LEVELS): Range[] {
  const found = find(text);
  if (levels === 0 || !OPTIONAL_ESCAPE.test(text)) return found;
  const inner = findThroughEscapes(text.replaceAll(ESCAPE, characterOf), find, levels - 1);
  if (inner.length === 0) return found;
  const places = placesIn(text);
  return found.concat(inner.map(([start, end]) => [places[start] ?? 0, places[end] ?? text.length]));
}

/** For a text that was cut. */
export function withoutUnfinishedEscape(text: string): string {
  return text.replace(UNFINISHED_ESCAPE, '');
}

function characterOf(escape: string): string {
  return escape.startsWith('%') ? decodeURIComponent(escape) : String(JSON.parse(`"${escape}"`));
}

/** Where each character of the unescaped text begins, and where the last one ends. */
function placesIn(text: string): Uint32Array {
  const places = new Uint32Array(text.length + 1);
  for (let index = 1, place = 0; place < text.length; index++) {
    ESCAPE_HERE.lastIndex = place;
    place = ESCAPE_HERE.test(text) ? ESCAPE_HERE.lastIndex : place + 1;
    places[index] = place;
  }
  return places;
}
