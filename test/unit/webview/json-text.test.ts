import assert from 'node:assert/strict';
import fc from 'fast-check';
import { indentJson } from '../../../webview/ui/json-text';
import { holds } from '../../support/property';

describe('JSON in the webviews', () => {
  it('is laid out as JSON.stringify lays it out', () => {
    return holds(
      fc.property(fc.jsonValue(), (value) => {
        assert.equal(indentJson(JSON.stringify(value)), JSON.stringify(value, undefined, 2));
      }),
    );
  });

  it('stays in proportion to text that nests very deep', () => {
    const deep = '['.repeat(2000) + ']'.repeat(2000);
    assert.ok(indentJson(deep).length < 100 * deep.length);
    assert.equal(indentJson(deep).replaceAll(/\s/g, ''), deep);
  });

  it('keeps every digit of a large number, and what there is of a cut message', () => {
    assert.equal(
      indentJson('{"id":12345678901234567891,"a":"b, {c'),
      '{\n  "id": 12345678901234567891,\n  "a": "b, {c',
    );
  });
});
