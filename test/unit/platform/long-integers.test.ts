import assert from 'node:assert/strict';
import fc from 'fast-check';
import { mayHoldLongInteger, roundLongIntegers, stringifyRelayed } from '../../../src/platform/long-integers';
import { parseRelayedJson } from '../../../src/platform/relayed-json';
import { holds } from '../../support/property';

const integer = fc.oneof(fc.integer(), fc.bigInt({ min: -(10n ** 20n), max: 10n ** 20n })).map(String);
const fraction = fc.constant('0.12345678901234566');
const text = fc
  .array(fc.oneof(integer, fc.constantFrom('"', '\\', ',', ':', '[', ']', ' ')))
  .map((pieces) => JSON.stringify(pieces.join('')));

describe('long integers in JSON', () => {
  it('are written as they were read, and so is all around them', () =>
    holds(
      fc.property(fc.array(fc.oneof(integer, fraction, text)), integer, (items, last) => {
        const json = (gap: string) => `{"items":${gap}[${items.join(`${gap},${gap}`)}],"last":${gap}${last}${gap}}`;
        const parsed = parseRelayedJson(json(' \n'));
        assert.equal(stringifyRelayed(parsed), json(''));
        assert.deepEqual(roundLongIntegers(parsed), JSON.parse(json('')));
      }),
    ));

  it('are found wherever they stand', () =>
    holds(
      fc.property(fc.array(fc.oneof(integer, fraction)), fc.constantFrom(',', ', ', ',\n'), (items, comma) => {
        const expected = items.some((item) => /^-?\d{16,}$/.test(item));
        assert.equal(mayHoldLongInteger(`[${items.join(comma)}]`), expected);
      }),
    ));

  it('make no broken JSON readable', () => {
    for (const broken of ['{ 12345678901234567890: 1}', '[012345678901234567890]', '[- 12345678901234567890]']) {
      assert.throws(() => parseRelayedJson(broken), SyntaxError);
    }
  });
});
