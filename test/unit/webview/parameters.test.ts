import assert from 'node:assert/strict';
import fc from 'fast-check';
import { argumentsOf, draftFor, switchMode } from '../../../webview/inspector/call/draft';
import { fillForm, parametersOf, readForm } from '../../../webview/inspector/call/parameters';
import { holds } from '../../support/property';

const parameters = parametersOf({
  type: 'object',
  required: ['title'],
  properties: {
    title: { type: 'string' },
    count: { anyOf: [{ type: 'integer' }, { type: 'null' }] },
    ratio: { type: ['number', 'null'] },
    draft: { type: 'boolean' },
    state: { $ref: '#/$defs/state' },
    labels: { type: 'array', items: { type: 'string' } },
    rows: { type: 'array', items: { type: 'object' } },
    owner: { type: 'object', required: ['id'], properties: { id: { type: 'string' }, name: { type: 'string' } } },
  },
  $defs: { state: { enum: ['open', 1] } },
});

function typed(texts: Record<string, string>) {
  const keyed = Object.entries(texts).map(([name, text]) => [JSON.stringify(name.split('.')), text]);
  const { value, errors } = readForm(parameters, Object.fromEntries(keyed));
  return { value, wrong: Object.keys(errors).map((key) => JSON.parse(key).join('.')) };
}

describe("a form made from a tool's schema", () => {
  it('gives each parameter the simplest control that fits it', () => {
    assert.deepEqual(
      parameters.map(({ control }) => control),
      ['text', 'integer', 'number', 'choice', 'choice', 'lines', 'json', 'text', 'text'],
    );
  });

  it('sends typed values, and leaves out what is empty', () => {
    assert.deepEqual(
      typed({ title: ' 7 ', count: '0', ratio: '', draft: 'false', labels: 'a\nb\n', 'owner.id': 'x' }),
      {
        value: { title: ' 7 ', count: 0, draft: false, labels: ['a', 'b'], owner: { id: 'x' } },
        wrong: [],
      },
    );
  });

  it('names what is missing or unreadable', () => {
    assert.deepEqual(typed({ count: '1.5', ratio: '1,5', rows: '[' }).wrong, ['count', 'ratio', 'rows', 'title']);
    assert.deepEqual(typed({ title: 'a', count: '9007199254740993' }).wrong, ['count']);
    assert.deepEqual(typed({ title: 'a', 'owner.name': 'b' }).wrong, ['owner.id']);
  });

  it('takes arguments only if it gives them back unchanged', () => {
    assert.ok(fillForm(parameters, { owner: { id: 'x' }, title: 'two\nlines', state: 1, rows: [{ a: null }] }));
    for (const value of [
      { extra: 1 },
      { title: '' },
      { title: 5 },
      { count: null },
      { labels: ['a\nb'] },
      { title: 'a\r\nb' },
    ]) {
      assert.equal(fillForm(parameters, value), undefined, JSON.stringify(value));
    }
  });

  it('refuses a number that would arrive changed, wherever it is typed', () => {
    for (const number of ['12345678901234567891', '-9007199254740993', '1e999']) {
      assert.deepEqual(typed({ title: number, ratio: number, rows: `[{"id": ${number}}]` }).wrong, ['ratio', 'rows']);
      const { errors } = argumentsOf(parameters, { json: `{"id": ${number}}` });
      assert.deepEqual(errors, { raw: `${number} is too large to send exactly.` });
    }
    assert.deepEqual(typed({ title: 'a', ratio: '6.02e23', rows: '["12345678901234567891", 0.1]' }).wrong, []);
  });

  it('sends a required object whose fields are all empty, and asks for what it requires', () => {
    const options = { properties: { size: { type: 'integer' } } };
    const holder = (inner) => ({ required: ['inner'], properties: { inner, note: { type: 'string' } } });
    assert.deepEqual(readForm(parametersOf(holder(options)), {}), { value: { inner: {} }, errors: {} });
    assert.deepEqual(draftFor(holder(options), {}), { texts: {} });

    const nested = parametersOf({ properties: { outer: holder({ ...options, required: ['size'] }) } });
    assert.deepEqual(readForm(nested, {}), { value: {}, errors: {} });
    assert.deepEqual(Object.keys(readForm(nested, { '["outer","note"]': 'a' }).errors), ['["outer","inner","size"]']);
  });

  it('never sends the mask of a scrubbed secret for its value', () => {
    const draft = { texts: { '["title"]': 'Bearer ••••' } };
    assert.match(argumentsOf(parameters, draft).errors['["title"]']!, /scrubbed/);
    assert.match(argumentsOf(parameters, switchMode(parameters, draft).draft).errors.raw!, /scrubbed/);
    const escaped = { json: `{"title": "${'\\u2022'.repeat(4)}"}` };
    assert.deepEqual(argumentsOf(parameters, escaped), { value: { title: '••••' }, errors: {} });
  });

  it('stays in its mode if the switch would lose what was typed', () => {
    for (const draft of [{ texts: { '["count"]': 'three' } }, { json: '{"title": ' }, { json: '{"extra": 1}' }]) {
      const switched = switchMode(parameters, draft);
      assert.equal(switched.draft, draft);
      assert.equal(Object.keys(switched.errors).length, 1);
    }
  });

  it('ends on a schema that refers to itself', () => {
    const node = { properties: { next: { $ref: '#' }, loop: { $ref: '#/properties/loop' } } };
    assert.equal(parametersOf(node).length, 4);
  });

  it('treats __proto__ as a name like any other', () => {
    const odd = parametersOf(JSON.parse('{"properties":{"__proto__":{"properties":{"a":{"type":"string"}}}}}'));
    assert.equal(JSON.stringify(readForm(odd, { [odd[0]!.key]: 'b' }).value), '{"__proto__":{"a":"b"}}');
  });

  it('makes a form of any schema, however malformed', () => {
    const keyword = fc.constantFrom('properties', 'type', 'enum', 'items', 'anyOf', '$ref', 'required', 'default');
    const { schema } = fc.letrec((tie) => ({
      schema: fc.dictionary(keyword, fc.oneof({ maxDepth: 4 }, fc.jsonValue({ maxDepth: 1 }), tie('schema')), {
        maxKeys: 4,
      }),
    }));
    return holds(
      fc.property(schema, (any) => assert.ok('texts' in draftFor(any, readForm(parametersOf(any), {}).value))),
    );
  });
});
