import { setImmediate as nextTurn } from 'node:timers/promises';
import { FIELDS, NAME_FIELD, type Field, type Searchable } from './fields';
import { compoundsOf, termOf, tokensOf, wordsOf } from './terms';

/** BM25's k1 and b. */
const SATURATION = 1.2;
const LENGTH_PENALTY = 0.6;
/** How long indexing may hold up everything else. */
const SLICE_MS = 2;

/** Where one term occurs. The three lists run in step. */
export interface Posting {
  tools: number[];
  /** How much the tool is about the term, from 0 to 1. */
  strengths: number[];
  /** The share of the tool's name that the term makes up. */
  nameShares: number[];
  /** False for a term that only ever joins two words. */
  isWord: boolean;
}

/** One field of one tool. */
interface Cell {
  text: string;
  words: Posting[];
  phrases: Posting[];
}

/** One field of every tool. */
interface Column {
  field: Field;
  cells: Cell[];
  /** How many words it has in all, and in how many cells. */
  words: number;
  filled: number;
}

interface Token {
  words: string[];
  postings: Posting[];
}

/** Files each tool under its terms, with the fields weighed together as in BM25F. Calls get their turn meanwhile. */
export async function postingsOf(entries: readonly Searchable[]): Promise<Map<string, Posting>> {
  const analyser = new Analyser();
  const columns = FIELDS.map((field): Column => ({ field, cells: [], words: 0, filled: 0 }));
  await inSlices(entries, (entry) => {
    for (const column of columns) {
      const text = column.field.textOf(entry);
      const above = column.cells.at(-1);
      // A service's name and description are the same for all its tools.
      const cell = above?.text === text ? above : analyser.read(column.field, text);
      column.cells.push(cell);
      column.words += cell.words.length;
      if (cell.words.length > 0) column.filled++;
    }
  });

  await inSlices(entries.keys(), (tool) => {
    for (const { field, cells, words: total, filled } of columns) {
      const { words = [], phrases = [] } = cells[tool] ?? {};
      const weight = field.weight / (1 - LENGTH_PENALTY + (LENGTH_PENALTY * words.length) / (total / filled));
      for (const posting of words) file(posting, tool, weight, field === NAME_FIELD ? 1 / words.length : 0);
      for (const posting of phrases) file(posting, tool, weight, 0);
    }
  });
  await inSlices(analyser.postings.values(), (posting) => {
    posting.strengths = posting.strengths.map((count) => count / (count + SATURATION));
  });
  return analyser.postings;
}

async function inSlices<Item>(items: Iterable<Item>, work: (item: Item) => void): Promise<void> {
  let sliceEnd = performance.now() + SLICE_MS;
  for (const item of items) {
    work(item);
    if (performance.now() < sliceEnd) continue;
    await nextTurn();
    sliceEnd = performance.now() + SLICE_MS;
  }
}

function file({ tools, strengths, nameShares }: Posting, tool: number, weight: number, nameShare: number): void {
  const last = tools.length - 1;
  if (last >= 0 && tools[last] === tool) {
    strengths[last] = (strengths[last] ?? 0) + weight;
  } else {
    tools.push(tool);
    strengths.push(weight);
    nameShares.push(nameShare);
  }
}

/** Tools share most of their words, so each spelling is split and stemmed only once. */
class Analyser {
  readonly postings = new Map<string, Posting>();
  private readonly tokens = new Map<string, Token>();
  private readonly compounds = new Map<string, Posting | undefined>();

  read(field: Field, text: string): Cell {
    const postings: Posting[] = [];
    const spellings: string[] = [];
    for (const spelling of tokensOf(text)) {
      const token = this.tokens.get(spelling) ?? this.learn(spelling);
      for (const posting of token.postings) postings.push(posting);
      // Even elsewhere, a word with a capital inside, such as GitHub, must be found whole.
      if (field.phrases || token.words.length > 1) for (const word of token.words) spellings.push(word);
    }
    const phrases: Posting[] = [];
    for (const compound of compoundsOf(spellings)) {
      if (!this.compounds.has(compound)) this.compounds.set(compound, this.postingFor(compound));
      const posting = this.compounds.get(compound);
      if (posting) phrases.push(posting);
    }
    return { text, words: postings, phrases };
  }

  private learn(text: string): Token {
    const words = wordsOf(text);
    const token = { words, postings: words.flatMap((word) => this.postingFor(word) ?? []) };
    for (const posting of token.postings) posting.isWord = true;
    this.tokens.set(text, token);
    return token;
  }

  private postingFor(word: string): Posting | undefined {
    const term = termOf(word);
    if (term === undefined) return undefined;
    let posting = this.postings.get(term);
    if (!posting) this.postings.set(term, (posting = { tools: [], strengths: [], nameShares: [], isWord: false }));
    return posting;
  }
}
