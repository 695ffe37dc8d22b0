import assert from 'node:assert/strict';
import fs, { readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mock } from 'node:test';
import fc from 'fast-check';
import { parse } from 'jsonc-parser';
import { addAgent } from '../../../src/registry/agents';
import { keepingComments } from '../../../src/registry/comments';
import { RegistryStore } from '../../../src/registry/store';
import { eventually } from '../../support/eventually';
import { holds } from '../../support/property';
import { scratchFolder } from '../../support/scratch-home';

function storeWith(text?: string) {
  const home = join(scratchFolder(), 'state');
  const file = new RegistryStore(home).file;
  if (text !== undefined) writeFileSync(file, text);
  return { home, file, store: new RegistryStore(home) };
}

const withAgents = (...ids: string[]) => JSON.stringify({ version: 1, agents: ids.map((id) => ({ id, name: id })) });
const agentIds = (store: RegistryStore) => store.current.agents.map(({ id }) => id);

describe('the registry store', () => {
  it('keeps its files from other users, with a schema beside them', () => {
    const { home, file, store } = storeWith();
    store.update((draft) => addAgent(draft, { name: 'a' }));
    assert.deepEqual([statSync(home).mode & 0o777, statSync(file).mode & 0o777], [0o700, 0o600]);
    assert.ok(JSON.parse(readFileSync(join(home, store.current.$schema), 'utf8')).properties.services);
  });

  it('reads a file with a byte order mark, CRLF, comments and trailing commas', () => {
    const { store } = storeWith('\ufeff{\r\n// mine\r\n"version": 1, "agents": [{"id": "a", "name": "a",},],\r\n}');
    assert.deepEqual([store.problem, agentIds(store)], [undefined, ['a']]);
  });

  it('loses no hand edit, whether it came before a change or during it', () => {
    const { home, file, store } = storeWith(withAgents());
    writeFileSync(file, withAgents('before'));
    let edited = false;
    store.update((draft) => {
      if (!edited) writeFileSync(file, withAgents('before', 'during'));
      edited = true;
      addAgent(draft, { name: 'ours' });
    });
    assert.deepEqual(agentIds(new RegistryStore(home)), ['before', 'during', 'ours']);
  });

  it('follows hand edits to a file that is linked from another folder, and keeps the link', async () => {
    const { file, store } = storeWith();
    const target = join(scratchFolder('dotfiles'), 'patchbay.json');
    writeFileSync(target, withAgents('a'));
    symlinkSync(target, file);
    store.update((draft) => addAgent(draft, { name: 'b' }));
    assert.match(readFileSync(target, 'utf8'), /"b"/);
    store.watch();
    await eventually(() => {
      writeFileSync(target, withAgents('edited'));
      assert.deepEqual(agentIds(store), ['edited']);
    }).finally(() => store.close());
  });

  it('follows hand edits where the system refuses to watch its folder', async () => {
    const { file, store } = storeWith(withAgents());
    const refusal = mock.method(fs, 'watch', () => assert.fail('ENOSPC: System limit for number of file watchers'));
    try {
      store.watch();
    } finally {
      refusal.mock.restore();
    }
    assert.equal(refusal.mock.callCount(), 1);
    await eventually(() => {
      writeFileSync(file, withAgents('edited'));
      assert.deepEqual(agentIds(store), ['edited']);
    }).finally(() => store.close());
  });

  it('reports a broken, mistyped or newer file with its line, and never overwrites it', () => {
    const cases = [
      ['{\n"version": 1,\n"agents": [}', 3, /not valid JSON/],
      ['{\n"version": 1,\n\n"servces": []}', 4, /servces/],
      ['{"version": 1, "agents": [{"id": "a", "name": "a"},\n{"id": "a", "name": "b"}]}', 2, /already an agent/],
      ['{"version": 1, "agents": [{"id": "a", "name": "a"}],\n"agents": []}', 2, /"agents" is there twice/],
      ['{"version": 2}', undefined, /newer Patchbay/],
      ['', 1, /not valid JSON/],
    ] as const;
    for (const [text, line, message] of cases) {
      const { file, store } = storeWith(text);
      assert.equal(store.problem?.line, line);
      assert.throws(() => store.update((draft) => addAgent(draft, { name: 'new' })), message);
      assert.equal(readFileSync(file, 'utf8'), text);
    }
  });

  it('leaves a file in another encoding as it is, where reading it would garble its text', () => {
    const { file, store } = storeWith();
    const bytes = Buffer.from(withAgents('a').replace('"name":"a"', '"name":"café"'), 'latin1');
    writeFileSync(file, bytes);
    assert.throws(() => store.update((draft) => addAgent(draft, { name: 'new' })), /Save it as UTF-8/);
    assert.deepEqual(readFileSync(file), bytes);
  });

  it("keeps the user's comments through its own writes", () => {
    const { home, file, store } = storeWith(`// top
{
  "version": 1, // after, with a comma
  "agents": [
    // about a
    { "id": "a", "name": "a", "allow": ["x.*" /* why */] },
    // { "id": "parked", "name": "parked" },
    { "id": "b", "name": "b" }, // last
  ],
}
// end`);
    const comments = () => readFileSync(file, 'utf8').match(/\/\/ .*|\/\* .*?\*\//g);
    const before = comments();
    store.update((draft) => addAgent(draft, { name: 'c' }));
    store.update(({ agents }) => void agents[0]!.allow.push('y.*'));
    store.update(({ agents }) => void agents.splice(1, 1));
    assert.deepEqual(comments()?.sort(), before?.sort());
    assert.match(readFileSync(file, 'utf8'), /about a\s+\{ "id": "a"/);
    assert.deepEqual(new RegistryStore(home).current, store.current);
  });

  it('writes the very value that it was given, whatever the comments around the old one', () => {
    const gap = fc.constantFrom('', ' ', '\n', ' // a, "b" }\n', '/* ], */', '\r\n// x\r\n');
    const { value } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom('a', '// b,', 1, true),
        fc.array(tie('value'), { maxLength: 3 }),
        fc.dictionary(fc.constantFrom('id', 'k', 'l'), tie('value')),
      ),
    }));
    const plain = (json: unknown) => JSON.parse(JSON.stringify(json));
    return holds(
      fc.property(value, value, fc.infiniteStream(gap), (before, after, gaps) => {
        const text = JSON.stringify({ before }, undefined, 1).replaceAll('\n', () => gaps.next().value);
        const errors = [];
        const read = parse(keepingComments(text, { before: after }), errors);
        assert.deepEqual([plain(read), errors], [plain({ before: after }), []]);
      }),
    );
  });

  it('tells whether it would accept a change, without making it', () => {
    const { file, store } = storeWith(withAgents('a'));
    store.assertAccepts((draft) => addAgent(draft, { name: 'b' }));
    assert.throws(() => store.assertAccepts((draft) => addAgent(draft, { name: 'a' })), { code: 'conflict' });
    assert.deepEqual([agentIds(store), readFileSync(file, 'utf8')], [['a'], withAgents('a')]);
  });

  it('keeps the identity of entries that a change did not touch', () => {
    const { store } = storeWith(withAgents('a', 'b'));
    const [a, b] = store.current.agents;
    store.update(({ agents }) => void (agents[1]!.stopped = true));
    assert.deepEqual([store.current.agents[0] === a, store.current.agents[1] === b], [true, false]);
  });
});
