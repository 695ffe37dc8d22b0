import { dim, grouped, textOf, type Line, type Span } from './text';

export type Columns<Row> = Record<string, (row: Row) => Span | number | undefined>;

const GAP = 2;
const NARROWEST_LAST_COLUMN = 24;
const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\uFF01-\uFF60]/gu;

/** Columns that are empty in every row are left out. The last is cut to `width`, so put free text there. */
export function table<Row>(rows: readonly Row[], columns: Columns<Row>, width = process.stdout.columns): Line[] {
  const filled = Object.entries(columns)
    .map(([title, cell]) => ({ title, cells: rows.map((row) => toSpan(cell(row))) }))
    .filter(({ cells }) => cells.some((cell) => cell !== ''));
  const titles = filled.map(({ title }) => dim(title.toUpperCase()));
  return align([titles, ...rows.map((_, row) => filled.map(({ cells }) => cells[row] ?? ''))], width);
}

/** Names and values, one a line. A list takes a line for each item, and what is missing takes none. */
export function details(fields: Record<string, Span | number | Span[] | undefined>): Line[] {
  const rows = Object.entries(fields).flatMap(([name, value]) =>
    [value ?? []].flat().map((item, index) => [dim(index === 0 ? name : ''), toSpan(item)]),
  );
  return align(rows);
}

export function align(rows: Span[][], maxWidth = Infinity): Line[] {
  const widths = (rows[0] ?? [])
    .slice(0, -1)
    .map((_, column) => rows.reduce((widest, row) => Math.max(widest, widthOf(textOf(row[column] ?? ''))), 0) + GAP);
  const room = Math.max(NARROWEST_LAST_COLUMN, maxWidth - widths.reduce((sum, width) => sum + width, 0));

  return rows.map((row) => {
    const last = row.findLastIndex((cell) => cell !== '');
    return row.slice(0, last + 1).flatMap((cell, column) => {
      const width = widths[column];
      if (width === undefined) return cut(cell, room);
      return column === last ? cell : [cell, ' '.repeat(width - widthOf(textOf(cell)))];
    });
  });
}

export function toSpan(value: Span | number | undefined): Span {
  return typeof value === 'number' ? grouped(value) : (value ?? '');
}

function widthOf(text: string): number {
  return text.replaceAll(/\p{M}/gu, '').replaceAll(WIDE, '..').length;
}

function cut(cell: Span, width: number): Span {
  const whole = textOf(cell);
  if (widthOf(whole) <= width) return cell;
  let text = '';
  for (const character of whole) {
    if (widthOf(text + character) >= width) break;
    text += character;
  }
  return typeof cell === 'string' ? `${text}…` : { ...cell, text: `${text}…` };
}
