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

  it('may be of any length', () => {
    const json = `[${'1'.repeat(10_000_000)}]`;
    assert.ok(stringifyRelayed(parseRelayedJson(json)) === json);
  });

  it('stand in a text by their digits alone', () => {
    const [id] = parseRelayedJson('[12345678901234567890]') as string[];
    assert.equal(stringifyRelayed({ [id]: `No ${id}` }), '{"12345678901234567890":"No 12345678901234567890"}');
  });

  it('leave a text as valid or as broken as it was, and with the same meaning', () => {
    const pieces = [...'[]{}:,"\\ \n-+.eE0'.split(''), '"a"', '"a":', '12345678901234567890', '9007199254740993'];
    const outcome = (parse: () => unknown) => {
      try {
        return parse();
      } catch {
        return 'broken';
      }
    };
    return holds(
      fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 5 }), (parts) => {
        const json = `[1234567890123456789,${parts.join('')}]`;
        const relayed = outcome(() => stringifyRelayed(roundLongIntegers(parseRelayedJson(json))));
        assert.equal(
          relayed,
          outcome(() => JSON.stringify(JSON.parse(json))),
        );
      }),
      5000,
    );
  });

  it('make no broken JSON readable', () => {
    for (const broken of ['{ 12345678901234567890: 1}', '[012345678901234567890]', '[- 12345678901234567890]']) {
      assert.throws(() => parseRelayedJson(broken), SyntaxError);
    }
  });
});
