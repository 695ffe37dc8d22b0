import type { Searchable } from './fields';
import { postingsOf, type Posting } from './postings';
import { conceptsOf, type Concept } from './query';

/** What a concept's further matches in one tool add to its best. */
const RUNNER_UP_SHARE = 0.1;
/** The gain of a tool whose name the query covers in full, which puts `get_issue` before `get_issue_comments`. */
const WHOLE_NAME_BONUS = 0.3;

/** Ranks tools for a query in plain words. It knows only the tools that it was given, so it can reveal no other. */
export class ToolIndex<Entry extends Searchable> {
  private readonly vocabulary: string[] = [];

  private constructor(
    private readonly entries: readonly Entry[],
    private readonly postings: Map<string, Posting>,
  ) {
    for (const [term, { isWord }] of this.postings) if (isWord) this.vocabulary.push(term);
    this.vocabulary.sort();
  }

  static async of<Entry extends Searchable>(entries: readonly Entry[]): Promise<ToolIndex<Entry>> {
    return new ToolIndex(entries, await postingsOf(entries));
  }

  /** Best first. Equals keep their order, and a tool that matches nothing is left out. */
  search(query: string, limit: number): Entry[] {
    const scores = this.score(conceptsOf(query, this.vocabulary));
    const name = query.trim();
    const found: { entry: Entry; score: number }[] = [];
    this.entries.forEach((entry, tool) => {
      const score = isNamed(entry, name) ? Infinity : (scores[tool] ?? 0);
      if (score <= (found[limit - 1]?.score ?? 0)) return;
      found.splice(found.findLastIndex((better) => better.score >= score) + 1, 0, { entry, score });
      if (found.length > limit) found.pop();
    });
    return found.map(({ entry }) => entry);
  }

  private score(concepts: Concept[]): Float64Array {
    const column = (): Float64Array => new Float64Array(this.entries.length);
    const [scores, coverage, best, bestCoverage] = [column(), column(), column(), column()];

    for (const { term, weight, alternatives } of concepts) {
      best.fill(0);
      bestCoverage.fill(0);
      for (const [other, share] of [[term, 1] as const, ...alternatives]) {
        const posting = this.postings.get(other);
        if (!posting) continue;
        const { tools, strengths, nameShares } = posting;
        // A rare synonym must not outweigh the common word that was asked for.
        const worth = weight * share * Math.min(this.rarity(other), this.rarity(term));
        for (let index = 0; index < tools.length; index++) {
          const tool = tools[index] ?? 0;
          const match = worth * (strengths[index] ?? 0);
          const gain = raise(best, tool, match);
          add(scores, tool, gain + RUNNER_UP_SHARE * (match - gain));
          const nameShare = nameShares[index];
          if (nameShare) add(coverage, tool, raise(bestCoverage, tool, weight * share * nameShare));
        }
      }
    }
    return scores.map((score, tool) => score * (1 + WHOLE_NAME_BONUS * Math.min(1, coverage[tool] ?? 0)));
  }

  private rarity(term: string): number {
    return Math.log((this.entries.length + 1) / ((this.postings.get(term)?.tools.length ?? 0) + 0.5));
  }
}

function isNamed({ server, tool }: Searchable, name: string): boolean {
  return name.endsWith(tool) && [tool, `${server}.${tool}`, `${server}__${tool}`].includes(name);
}

/** Lifts a cell to `value` if it is lower, and gives the difference. */
function raise(cells: Float64Array, index: number, value: number): number {
  const gain = Math.max(0, value - (cells[index] ?? 0));
  add(cells, index, gain);
  return gain;
}

function add(cells: Float64Array, index: number, value: number): void {
  cells[index] = (cells[index] ?? 0) + value;
}
