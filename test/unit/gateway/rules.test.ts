import assert from 'node:assert/strict';
import fc from 'fast-check';
import { MAX_NAME_LENGTH, publishNames } from '../../../src/gateway/names';
import { deniesNoTool, judge } from '../../../src/gateway/policy';
import { setAgentRule, setServiceRule } from '../../../src/gateway/rule-edits';
import { Scopes } from '../../../src/gateway/scope';
import { agentSchema } from '../../../src/model/agent';
import { serviceSchema } from '../../../src/model/service';
import { foldName, slugify } from '../../../src/model/slug';
import { slugSchema } from '../../../src/model/slug-schema';
import { matchesWildcard } from '../../../src/model/wildcard';
import { contains } from '../../../src/platform/folders';
import { holds } from '../../support/property';

const service = (fields: object) =>
  serviceSchema.parse({ id: 'id', slug: 'git', connection: { transport: 'stdio', command: 'x' }, ...fields });
const textOf = (...units: string[]) => fc.string({ unit: fc.constantFrom(...units), minLength: 1, maxLength: 8 });

describe('published names', () => {
  const names = fc.uniqueArray(textOf('a', '-', '_', '.', '天', 'x'.repeat(20)), { maxLength: 12 });

  it('are legal, short, and unique across services even with - folded to _', () =>
    holds(
      fc.property(
        fc.uniqueArray(fc.tuple(textOf('a', '-', '_', 'y'.repeat(15)).map(slugify), names), {
          selector: ([slug]) => foldName(slug),
        }),
        (services) => {
          const published = services.flatMap(([slug, tools]) => [...publishNames(slug, tools).values()]);
          for (const name of published) assert.match(name, new RegExp(`^[A-Za-z0-9_-]{1,${MAX_NAME_LENGTH}}$`));
          assert.equal(new Set(published.map(foldName)).size, services.flatMap(([, tools]) => tools).length);
        },
      ),
    ));

  it('do not depend on the order of the list', () =>
    holds(
      fc.property(names, (tools) => assert.deepEqual(publishNames('s', tools), publishNames('s', tools.toReversed()))),
    ));

  it('stay the same from one version to the next', () => {
    assert.deepEqual([...publishNames('files', ['read', 'a.b']).values()], ['files__read', 'files__a_b_108bf5']);
  });
});

describe('wildcards', () => {
  it('match as the plain regular expression would', () =>
    holds(
      fc.property(textOf('a', 'b', '*'), textOf('a', 'b'), (pattern, text) => {
        assert.equal(matchesWildcard(pattern, text), new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(text));
      }),
      3000,
    ));
});

describe('containment', () => {
  it("goes by whole segments, in each platform's letter case", () => {
    assert.deepEqual(
      ['/a/b', '/a/b/c', '/a/bc', '/A/b'].map((path) => contains('/a/b', path, 'linux')),
      [true, true, false, false],
    );
    assert.deepEqual(
      ['/A/Cafe\u0301/x', '/a/cafés'].map((path) => contains('/a/café', path, 'darwin')),
      [true, false],
    );
    assert.deepEqual(
      ['c:/A/b', 'C:\\ab', 'D:\\a'].map((path) => contains('C:\\a\\', path, 'win32')),
      [true, false, false],
    );
  });
});

describe('scope', () => {
  const folders = ['/nowhere/a/app', '/nowhere/b/app', '/nowhere/a/app/inner', '/nowhere/global'];

  it('gives every service that several roots see a distinct, legal prefix, in whatever order they come', () =>
    holds(
      fc.property(
        fc.uniqueArray(
          fc.tuple(fc.constantFrom('db', 'db-app', 'x'.repeat(32)), fc.constantFrom(undefined, ...folders)),
          { selector: String },
        ),
        fc.subarray(folders),
        (entries, roots) => {
          const services = entries.map(([slug, scope], index) =>
            service({ id: `id${index}`, slug, scopes: scope ? [scope] : [] }),
          );
          const scopes = new Scopes({ services, workspaces: [] });
          const prefixes = (from: string[]) =>
            new Map(
              scopes
                .visibleFrom(from.map((root) => scopes.locate(root)))
                .map((each) => [each.service.id, slugSchema.parse(each.prefix)]),
            );
          assert.equal(new Set(prefixes(roots).values()).size, prefixes(roots).size);
          assert.deepEqual(prefixes(roots), prefixes(roots.toReversed()));
        },
      ),
    ));
});

describe('the short cut for lists', () => {
  it('is never taken where a tool would be denied', async () => {
    const often = <T>(usual: T, other: fc.Arbitrary<T>) =>
      fc.oneof({ arbitrary: fc.constant(usual), weight: 3 }, other);
    const tool = fc.constantFrom('*', 'a', 'a*', '*b', 'ab');
    const pattern = fc.oneof(
      fc.constantFrom('*', 'git', 'g*', 'other'),
      fc.tuple(fc.constantFrom('git.', 'git__', '*.', 'GIT.', 'other.'), tool).map((parts) => parts.join('')),
    );
    const patterns = fc.array(pattern, { maxLength: 3 });
    const agents = fc.record({
      allow: patterns,
      block: often([], patterns),
      ask: patterns,
      readOnly: often(false, fc.boolean()),
    });
    const services = fc.record({
      enabled: often(true, fc.boolean()),
      allowedTools: often([], fc.array(tool)),
      toolRules: often({}, fc.dictionary(tool, fc.constantFrom('ask', 'block'))),
    });
    let taken = 0;
    await holds(
      fc.property(agents, services, (policy, fields) => {
        const [agent, git] = [agentSchema.parse({ id: 'me', name: 'Me', ...policy }), service(fields)];
        if (!deniesNoTool(agent, git)) return;
        taken++;
        for (const name of ['a', 'b', 'ab', 'a.b']) {
          const subject = {
            tool: name,
            publishedTool: foldName(name),
            definition: { name, inputSchema: { type: 'object' as const } },
          };
          assert.notEqual(judge(agent, git, subject).action, 'deny');
        }
      }),
      1000,
    );
    assert.ok(taken > 100, `taken ${taken} times`);
  });
});

describe('editing rules', () => {
  const tools = ['get_a', 'get_b', 'put'];
  const ACTIONS = { allow: 'allow', ask: 'ask', block: 'deny' };
  const edits = fc.array(
    fc.tuple(fc.constantFrom(...tools), fc.constantFrom('allow' as const, 'ask' as const, 'block' as const)),
  );

  it('changes the verdict on that tool and on no other', () =>
    holds(
      fc.property(fc.subarray(tools), fc.boolean(), edits, (listed, onAgent, steps) => {
        const git = service({ allowedTools: onAgent ? [] : listed });
        const agent = agentSchema.parse({
          id: 'a',
          name: 'a',
          allow: onAgent ? listed.map((tool) => `git.${tool}`) : ['*'],
        });
        const actions = () =>
          Object.fromEntries(tools.map((tool) => [tool, judge(structuredClone(agent), git, { tool }).action]));
        for (const [tool, rule] of steps) {
          const before = actions();
          if (onAgent) setAgentRule(agent, git, tool, rule);
          else setServiceRule(git, [agent], tool, rule);
          assert.deepEqual(actions(), { ...before, [tool]: ACTIONS[rule] });
        }
      }),
    ));

  it('names the wider rule that would overrule an edit', () => {
    assert.throws(
      () => setServiceRule(service({ toolRules: { 'get_*': 'block' } }), [], 'get_a', 'allow'),
      /block git\.get_\*/,
    );
  });
});
