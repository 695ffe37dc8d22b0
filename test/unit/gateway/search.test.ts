import assert from 'node:assert/strict';
import fc from 'fast-check';
import { countTokens } from 'gpt-tokenizer';
import {
  CALL_TOOL,
  callArgumentsSchema,
  SEARCH_TOOL,
  searchArgumentsSchema,
} from '../../../src/gateway/search/meta-tools';
import { nearestNames } from '../../../src/gateway/search/nearest';
import { ToolIndex } from '../../../src/gateway/search/tool-index';
import { holds } from '../../support/property';

const entry = (server, tool, description?, properties: unknown = {}, serverDescription?) => ({
  server,
  serverDescription,
  tool,
  definition: { name: tool, description, inputSchema: { type: 'object', properties } },
});

const ENTRIES = [
  entry('tracker', 'get_issue_comments', 'Gets the comments of an issue.'),
  entry('tracker', 'get_issue', 'Gets an issue with its state and author.'),
  entry('tracker', 'create_issue', 'Creates an issue.'),
  entry('forge', 'create_issue', 'Creates an issue.'),
  entry('forge', 'list_pull_requests', 'Lists what waits to be merged. Works with GitLab too.'),
  entry('forge', 'me'),
  entry('browser', 'takeScreenshot'),
  entry('browser', 'getHTTPHeaders', undefined, { url: { type: 'string' } }),
  entry('ops', 'manage', undefined, { action: { enum: ['drain', 'cordon'] }, namespace: { description: 'A tenant.' } }),
  entry('pg', 'query', undefined, {}, 'The payroll warehouse'),
  entry('menu', 'today', 'Crème brûlée and other desserts.'),
  entry('zh', 'a', '查询城市的天气预报'),
  entry('zh', 'b', '查询12306火车票余票'),
  entry('ja', 'c', 'データベースのテーブルを検索します'),
];

describe('tool search', () => {
  let index: ToolIndex<(typeof ENTRIES)[number]>;
  before(async () => void (index = await ToolIndex.of(ENTRIES)));
  const best = (query) => index.search(query, 1).map(({ server, tool }) => `${server}.${tool}`)[0];

  const cases = {
    'prefers the name that the query covers in full': { 'get issue': 'tracker.get_issue' },
    'tells services apart': {
      'create an issue in forge': 'forge.create_issue',
      'tracker create issue': 'tracker.create_issue',
    },
    'puts an exact name first': { me: 'forge.me', forge__create_issue: 'forge.create_issue', 'forge.me': 'forge.me' },
    'splits and joins words': {
      'http header': 'browser.getHTTPHeaders',
      'screen shot': 'browser.takeScreenshot',
      gitlab: 'forge.list_pull_requests',
    },
    'knows other forms, synonyms and abbreviations': {
      commenting: 'tracker.get_issue_comments',
      'new ticket': 'tracker.create_issue',
      PRs: 'forge.list_pull_requests',
    },
    'forgives a typo and an unfinished word': { screnshot: 'browser.takeScreenshot', dess: 'menu.today' },
    "reads parameters and the service's description": {
      cordon: 'ops.manage',
      namespace: 'ops.manage',
      tenant: 'ops.manage',
      payroll: 'pg.query',
    },
    'takes a value for its kind': { 'https://example.com': 'browser.getHTTPHeaders' },
    'ignores accents and full-width letters': { creme: 'menu.today', ＰＡＹＲＯＬＬ: 'pg.query' },
    'searches Chinese and Japanese': {
      北京明天的天气: 'zh.a',
      票: 'zh.b',
      12306: 'zh.b',
      テーブル検索: 'ja.c',
      ﾃﾞｰﾀﾍﾞｰｽ: 'ja.c',
    },
    'finds nothing where nothing matches': {
      '': undefined,
      'the of': undefined,
      xylophone: undefined,
      constructor: undefined,
    },
  };
  for (const [behaviour, expected] of Object.entries(cases)) {
    it(behaviour, () =>
      assert.deepEqual(Object.fromEntries(Object.keys(expected).map((query) => [query, best(query)])), expected),
    );
  }

  it('lets other work run while it indexes many tools', async () => {
    let ranMeanwhile = false;
    setImmediate(() => (ranMeanwhile = true));
    await ToolIndex.of(
      Array.from({ length: 5000 }, (_, count) => entry('many', `tool_${count}`, `Does job ${count}.`)),
    );
    assert.ok(ranMeanwhile);
  });

  it('takes any definitions and query, and gives a shorter list as the start of a longer one', () => {
    const text = fc.oneof(fc.string({ unit: 'binary' }), fc.lorem());
    const entries = fc.array(fc.tuple(text, text, text, fc.jsonValue()).map((fields) => entry(...fields)));
    return holds(
      fc.asyncProperty(entries, text, async (tools, query) => {
        const anyIndex = await ToolIndex.of(tools);
        const all = anyIndex.search(query, 100);
        assert.equal(new Set(all).size, all.length);
        assert.deepEqual(anyIndex.search(query, 2), all.slice(0, 2));
      }),
    );
  });
});

describe("search mode's tools", () => {
  it('cost at most 400 tokens together', () => {
    assert.ok(countTokens(JSON.stringify([SEARCH_TOOL, CALL_TOOL])) <= 400);
  });

  it('fill in what a model leaves out, and cap the limit', () => {
    const limits = [undefined, null, 3, 1000].map((limit) => searchArgumentsSchema.parse({ query: 'a', limit }).limit);
    assert.deepEqual(limits, [5, 5, 3, 25]);
    assert.deepEqual(callArgumentsSchema.parse({ name: 'a' }), { name: 'a', arguments: {} });
  });
});

describe('nearestNames', () => {
  const names = ['github__get_issue', 'github__create_issue', 'jira__create_issue', 'slack__post_message'];

  it('finds a name that is misspelt, spelt another way or lacks its service', () => {
    assert.deepEqual(nearestNames('github__creat_isue', names, 1), ['github__create_issue']);
    assert.deepEqual(nearestNames('Slack.postMessage', names, 3), ['slack__post_message']);
    assert.deepEqual(nearestNames('create_issue', names, 2), ['jira__create_issue', 'github__create_issue']);
  });

  it('suggests nothing that is far off', () => {
    assert.deepEqual(nearestNames('x'.repeat(1_000_000), names, 3), []);
  });
});
