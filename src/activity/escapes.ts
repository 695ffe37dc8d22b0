export type Range = [start: number, end: number];

/** Encoders differ in what they escape: Go writes `&` as `\u0026`, .NET `+` as `\u002B`, and PHP `/` as `\/`. */
const OPTIONAL_ESCAPE = /\\[u/]|%[2-7][\da-f]/i;
const ESCAPE = /\\(?:u[\da-fA-F]{4}|["\\/bfnrt])|%[2-7][\da-fA-F]/g;
/** Replacing holds all of its matches at once, which for a whole message is thirty times the message. */
const STRETCH = new RegExp(String.raw`(?:${ESCAPE.source}|[^\\%]+|.){1,4096}`, 'g');
const UNFINISHED_ESCAPE = /\\{1,8}(u[\da-f]{0,3})?$|%[\da-f]?$/i;
const CONTROL_CHARACTERS: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };

/** A URL in JSON, as the text of a JSON message. */
const MAX_LEVELS = 3;

/** Runs `find` on a text, and again with each level of JSON and URL escapes undone. The ranges are in `text` itself. */
export function findThroughEscapes(text: string, find: (text: string) => Range[], levels = MAX_LEVELS): Range[] {
  const found = find(text);
  if (levels === 0 || !OPTIONAL_ESCAPE.test(text)) return found;
  const unescaped = text.replaceAll(STRETCH, (stretch) => stretch.replaceAll(ESCAPE, characterOf));
  const inner = findThroughEscapes(unescaped, find, levels - 1).sort(([a], [b]) => a - b);
  // A range that lies within an earlier one may grow, but not beyond that one.
  const [startOf, endOf] = [placeFinder(text), placeFinder(text)];
  return found.concat(inner.map(([start, end]) => [startOf(start), endOf(end)]));
}

/** For a text that was cut. */
export function withoutUnfinishedEscape(text: string): string {
  return text.replace(UNFINISHED_ESCAPE, '');
}

function characterOf(escape: string): string {
  if (escape.length === 2) return CONTROL_CHARACTERS[escape.charAt(1)] ?? escape.charAt(1);
  return String.fromCharCode(parseInt(escape.slice(escape.startsWith('%') ? 1 : 2), 16));
}

/** Makes a function that tells where a place of the unescaped text is in `text`. It only reads onwards. */
function placeFinder(text: string): (place: number) => number {
  const escapes = new RegExp(ESCAPE);
  let next = escapes.exec(text);
  let shift = 0;
  return (place) => {
    for (; next && next.index < place + shift; next = escapes.exec(text)) shift += next[0].length - 1;
    return place + shift;
  };
}
