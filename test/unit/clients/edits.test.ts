import assert from 'node:assert/strict';
import fc from 'fast-check';
import { ConfigDocument } from '../../../src/clients/config/document';
import { json } from '../../../src/clients/config/json';
import { toml } from '../../../src/clients/config/toml';
import { ReversibleText } from '../../../src/clients/connect/reversible';
import { Fingerprinter } from '../../../src/clients/fingerprints';
import { holds } from '../../support/property';
import { scratchFolder } from '../../support/scratch-home';

const fingerprinter = new Fingerprinter(scratchFolder());
const plain = (value) => JSON.parse(JSON.stringify(value));
const HUB = { command: 'C:\\a "b"\\c', args: ['bridge'], headers: { 'X Y': 'z' } };

const names = fc.uniqueArray(fc.constantFrom('a', 'b', 'c.d', 'имя', 'e f', '#', '}'), { maxLength: 4 });
const text = fc.constantFrom('x', '', '// no', '/* no', '# no', '"', "'", '\\', ']', '}, {', '[t]\nk = 1', '😀');
const entry = fc.record(
  { command: text, args: fc.array(text, { maxLength: 2 }), enabled: fc.constant(true) },
  { requiredKeys: ['command'] },
);
const choices = fc.infiniteStream(fc.nat());

/** Lays a config out in one of the ways that people do, with each comment different. */
function layOut(syntax: 'json' | 'toml', entries: object, stream: Iterator<number>) {
  const pick = <T>(...options: T[]) => options[stream.next().value % options.length];
  const eol = pick('\n', '\r\n');
  let count = 0;
  const note = () => `note-${count++}-"},[`;
  const quote = JSON.stringify;

  const gap = () => pick('', ' ', `${eol}  `, `${eol}\t`, eol + eol, ` /* ${note()} */ `, ` // ${note()}${eol}`);
  const jsonOf = (value) => {
    if (typeof value !== 'object') return quote(value);
    const members = Object.entries(value).map(
      ([key, item]) =>
        gap() + (Array.isArray(value) ? '' : `${quote(key)}${pick(':', ' : ')}`) + jsonOf(item) + pick('', gap()),
    );
    const body = members.join(',') + (members.length > 0 ? pick('', ',') : '') + gap();
    return Array.isArray(value) ? `[${body}]` : `{${body}}`;
  };
  const hasEntries = Object.keys(entries).length > 0;
  if (syntax === 'json') {
    const root = {
      first: 1,
      ...((hasEntries || pick(true, false)) && { servers: entries }),
      ...pick({}, { last: {} }),
    };
    return pick('', '\uFEFF') + gap() + jsonOf(root) + gap();
  }

  const end = () => pick(eol, eol + eol, ` # ${note()}${eol}`, `${eol}# ${note()}${eol}`);
  const string = (value) => pick(quote(value), `"""${quote(value).slice(1, -1).replaceAll('\\n', '\n')}"""`);
  const valueOf = (value) =>
    Array.isArray(value)
      ? `[${value.map((item) => `${string(item)},${pick(' ', end())}`).join('')}]`
      : value === true
        ? 'true'
        : string(value);
  const pairs = (table, prefix = '') =>
    Object.entries(table).map(([key, value]) => `${prefix}${key}${pick(' = ', '=')}${valueOf(value)}`);
  const lines = (list: string[]) => list.map((line) => pick('', '  ') + line + end()).join('');
  const each = (form: (key: string, table: object) => string[]) =>
    Object.entries(entries).flatMap(([name, table]) => form(quote(name), table));
  const inline = () => each((key, table) => [`${key} = { ${pairs(table).join(', ')} }`]);
  const body = pick(
    () => lines(each((key, table) => [`[ servers.${key} ]`, ...pairs(table)])),
    () => lines(each((key, table) => pairs(table, `servers . ${key}.`))),
    () => (hasEntries ? lines(['[servers]', ...inline()]) : ''),
    () => (hasEntries ? lines([`servers = { ${inline().join(', ')} }`]) : ''),
  )();
  const whole = `${pick('', '\uFEFF')}first = 1${end()}${body}${pick('', lines(['[[last]]', 'when = 2020-01-01 10:00:00']))}`;
  return pick(whole, whole.trimEnd());
}

for (const [name, syntax] of [
  ['json', json],
  ['toml', toml],
] as const) {
  describe(`editing ${name}`, () => {
    const open = (source: string) => new ReversibleText(new ConfigDocument('file', source, syntax), fingerprinter);
    const comments = (source: string) => source.match(/note-\d+-/g) ?? [];

    const edited = fc.tuple(names, fc.array(entry, { minLength: 4 }), choices).map(([keys, tables, stream]) => {
      const entries = Object.fromEntries(keys.map((key, index) => [key, tables[index]]));
      const original = layOut(name, entries, stream);
      const editor = open(original);
      const expected = plain(editor.document.value);
      const removed: string[] = [];
      for (const key of keys) {
        const action = stream.next().value % 3;
        if (action === 1) {
          editor.set(['servers', key, 'enabled'], false);
          expected.servers[key].enabled = false;
        } else if (action === 2) {
          editor.remove(['servers', key]);
          delete expected.servers[key];
          removed.push(key);
        }
      }
      editor.add(['servers', 'hub'], HUB);
      expected.servers = { ...expected.servers, hub: HUB };
      const { document } = editor;
      return { original, document, result: document.text, steps: plain(editor.steps), expected, removed };
    });

    it('changes the meaning only as asked, and keeps comments and line endings', () => {
      return holds(
        fc.property(edited, ({ original, result, expected, removed }) => {
          assert.deepEqual(plain(syntax.parse(result)), expected);
          assert.equal(result.startsWith('\uFEFF'), original.startsWith('\uFEFF'));
          if (removed.length === 0) assert.deepEqual(comments(result), comments(original));
          if (!/(?<!\r)\n/.test(original) && original.includes('\r\n')) assert.doesNotMatch(result, /(?<!\r)\n/);
        }),
      );
    });

    it('knows after its edits what a fresh reading finds, and where', () => {
      const pathsIn = (value, path: string[] = []): string[][] =>
        Object.entries(typeof value === 'object' && !Array.isArray(value) ? value : {}).flatMap(([key, inner]) => [
          [...path, key],
          ...pathsIn(inner, [...path, key]),
        ]);
      return holds(
        fc.property(edited, ({ document, result }) => {
          const findings = (one: ConfigDocument) =>
            plain([one.value, pathsIn(one.value).map((path) => one.outline.locate(path))]);
          assert.deepEqual(findings(document), findings(open(result).document));
        }),
      );
    });

    it('restores every byte', () => {
      return holds(
        fc.asyncProperty(edited, async ({ original, result, steps }) => {
          const editor = open(result);
          await editor.undo(steps, () => true);
          assert.equal(editor.document.text, original);
        }),
      );
    });

    it('undoes only its own change once the user has made one too', () => {
      return holds(
        fc.asyncProperty(edited, async ({ original, result, steps, removed }) => {
          const editor = open(result);
          editor.add(['servers', 'theirs'], { command: 'y' });
          await editor.undo(steps, () => true);
          const before = plain(syntax.parse(original));
          assert.deepEqual(plain(editor.document.value), {
            ...before,
            servers: { ...before.servers, theirs: { command: 'y' } },
          });
          // TOML entries are switched off in place, never taken out.
          if (name === 'json' || removed.length === 0) {
            assert.deepEqual(comments(editor.document.text).sort(), comments(original).sort());
          }
        }),
      );
    });
  });
}

describe('editing a large JSON file', () => {
  it('parses only the table that changes', async () => {
    const parsed: string[] = [];
    const watched = { ...json, parse: (source: string) => (parsed.push(source), json.parse(source)) };
    const original = JSON.stringify({ servers: { a: {}, b: {} }, history: ['long'], projects: { p: { off: [] } } });
    const editor = new ReversibleText(new ConfigDocument('file', original, watched), fingerprinter);
    editor.remove(['servers', 'a']);
    editor.enlist(['projects', 'p', 'off'], 'c');
    editor.add(['servers', 'hub'], HUB);
    await editor.undo(editor.steps, () => true);
    assert.deepEqual(
      [editor.document.text, parsed.filter((source) => source.includes('long'))],
      [original, [original]],
    );
  });
});
