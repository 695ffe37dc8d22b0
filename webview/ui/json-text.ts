export interface Token {
  kind: 'key' | 'string' | 'number' | 'keyword' | 'plain';
  text: string;
}

// A string may lack its closing quote, because long messages are cut.
const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"?|\{\s*\}|\[\s*\]|[{}[\],:]|[^\s"{}[\],:]+/g;

/** Indents grow with the square of the depth, so a few kilobytes of brackets would fill the page's memory. */
const DEEPEST_INDENT = 40;

/** Indents JSON without parsing it, which would round large numbers and fail on a message that was cut. */
export function layOutJson(json: string): Token[] {
  const words = json.match(TOKEN) ?? [];
  let depth = 0;
  const newLine = (): string => `\n${'  '.repeat(Math.max(0, Math.min(depth, DEEPEST_INDENT)))}`;
  return words.map((text, index): Token => {
    if (text === '{' || text === '[') depth++;
    if (text === '}' || text === ']') depth--;
    if (text === '{' || text === '[' || text === ',') return { kind: 'plain', text: text + newLine() };
    if (text === '}' || text === ']') return { kind: 'plain', text: newLine() + text };
    if (text === ':') return { kind: 'plain', text: ': ' };
    if (/^[{[]/.test(text)) return { kind: 'plain', text: text.replace(/\s+/, '') };
    if (text.startsWith('"')) return { kind: words[index + 1] === ':' ? 'key' : 'string', text };
    return { kind: /^[-\d]/.test(text) ? 'number' : 'keyword', text };
  });
}

export function indentJson(json: string): string {
  return layOutJson(json)
    .map(({ text }) => text)
    .join('');
}

/** The first number that parsing would change: a whole one with too many digits, such as a 64-bit id, or an infinite one. */
export function inexactNumberIn(json: string): string | undefined {
  return json
    .match(TOKEN)
    ?.find((word) =>
      /^[-+]?\d+$/.test(word) ? !Number.isSafeInteger(Number(word)) : Math.abs(Number(word)) === Infinity,
    );
}

/** `undefined` for text that is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
