import { readFileSync } from 'node:fs';
import { countTokens } from 'gpt-tokenizer';
import MiniSearch from 'minisearch';
import type { Searchable } from '../../../src/gateway/search/fields';
import { CALL_TOOL, SEARCH_TOOL } from '../../../src/gateway/search/meta-tools';
import { termOf, tokensOf, wordsOf } from '../../../src/gateway/search/terms';
import { ToolIndex } from '../../../src/gateway/search/tool-index';
import { median, percentile, timed } from '../support/measure';
import { table, target, type Row } from '../support/report';
import { settings } from '../support/settings';
import { definitions, times } from '../support/workload';

const readJson = (file: string) => JSON.parse(readFileSync(file, 'utf8'));
const entryOf = (server: string, definition): Searchable => ({ server, tool: definition.name, definition });

export async function search() {
  const toole = settings.toole && readJson(settings.toole);
  const catalog: Record<string, object[]> = settings.catalog
    ? readJson(settings.catalog)
    : { made_up: definitions(500) };
  const entries = Object.entries(catalog).flatMap(([server, tools]) => tools.map((tool) => entryOf(server, tool)));
  if (!settings.catalog) console.log('\nWith no --catalog, the tools below are made up.');

  tokens(entries);
  await speed(
    entries,
    toole ? toole.queries.map(([query]) => query) : entries.map(({ definition }) => definition.description),
  );
  if (toole) await recall(toole);
  else console.log('\nRecall is not measured: it needs --toole.');
}

function tokens(entries: Searchable[]) {
  const full = countTokens(
    JSON.stringify(
      entries.map(({ server, tool, definition: { description = '', inputSchema } }) => ({
        name: `${server}__${tool}`,
        description: `[${server}] ${description}`,
        inputSchema,
      })),
    ),
  );
  const searchMode = countTokens(JSON.stringify([SEARCH_TOOL, CALL_TOOL]));
  table('Definitions as JSON, in o200k_base tokens', [
    { Tools: entries.length, 'Full mode': full, 'Search mode': searchMode, 'Saved, %': 100 * (1 - searchMode / full) },
  ]);
  target("search mode's cost in tokens", searchMode, { atMost: 400 });
}

async function speed(entries: Searchable[], queries: string[]) {
  const rows: Row[] = [];
  for (const size of [5000, 10_000]) {
    const copies = times(size, (index) => {
      const { server, definition } = entries[index % entries.length]!;
      return entryOf(`${server}-${Math.floor(index / entries.length)}`, structuredClone(definition));
    });
    let index!: ToolIndex<Searchable>;
    const buildMs = await timed(async () => (index = await ToolIndex.of(copies)));
    const latencies: number[] = [];
    for (const query of queries) latencies.push(await timed(() => index.search(query, 5)));
    rows.push({
      Tools: size,
      'Index, ms': buildMs,
      'Median query, ms': median(latencies),
      'p99, ms': percentile(latencies, 99),
    });
  }
  table(`${queries.length} queries, on copies of the catalog`, rows);
  target('the p99 of a query at 5,000 tools, in ms,', Number(rows[0]!['p99, ms']), { atMost: 5 });
}

async function recall({ tools, queries }: { tools: Record<string, string>; queries: [string, string][] }) {
  const documents = Object.entries(tools).map(([name, description]) => ({ name, description, inputSchema: {} }));
  const index = await ToolIndex.of(documents.map((definition) => entryOf('tools', definition)));
  const baseline = (options) => {
    const mini = new MiniSearch({ idField: 'name', fields: ['name', 'description'], ...options });
    mini.addAll(documents);
    return (query) => mini.search(query).map(({ id }) => id);
  };
  const rankers: Record<string, (query: string) => string[]> = {
    Patchbay: (query) => index.search(query, 10).map(({ tool }) => tool),
    'MiniSearch with the same words and stems': baseline({
      tokenize: (text) => tokensOf(text).flatMap(wordsOf),
      processTerm: termOf,
    }),
    'MiniSearch as it comes': baseline({}),
  };
  const rows = Object.entries(rankers).map(([name, rank]) => {
    const places = queries.map(([query, tool]) => rank(query).indexOf(tool));
    const within = (count) => places.filter((place) => place >= 0 && place < count).length / places.length;
    return { '': name, 'Recall@1': within(1), 'Recall@5': within(5), 'Recall@10': within(10) };
  });
  table(`${queries.length} queries for ${documents.length} tools`, rows);
  target('recall@5', rows[0]!['Recall@5'], { atLeast: 0.66 });
}
