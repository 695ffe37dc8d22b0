import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Redactor } from '../../../src/activity/redactor';
import { MASK } from '../../../src/model/control/credentials';
import { holds } from '../../support/property';

function knowing(...secrets) {
  const redactor = new Redactor();
  for (const secret of secrets) redactor.learn(secret);
  return redactor;
}

const secret = fc.string({ unit: 'grapheme', minLength: 6, maxLength: 30 }).map((middle) => `s${middle}9`);
const filler = fc.string({ unit: fc.constantFrom('x', 'y', ' ', '"', '\\', '\n', '{') });

describe('the redactor', () => {
  it('scrubs a secret as it is, in JSON, in JSON within JSON, in a URL and in base64', () => {
    const spellings = [
      (text) => text,
      (text) => JSON.stringify(text).slice(1, -1),
      (text) => JSON.stringify(JSON.stringify(text)).slice(3, -3),
      (text) => encodeURIComponent(text),
      (text) => new URLSearchParams({ q: text }).toString().slice(2),
      (text) => Buffer.from(text).toString('base64').replaceAll('=', ''),
    ];
    return holds(
      fc.property(secret, filler, filler, fc.constantFrom(...spellings), (value, before, after, spell) => {
        assert.equal(knowing(value).text(before + spell(value) + after), before + MASK + after);
      }),
    );
  });

  it("scrubs a secret with the escapes of other languages' encoders, nested or cut", () => {
    const key = 'QQ/a+b&c<é"🙂\\z9';
    const hex = (unit, width) => unit.charCodeAt(0).toString(16).padStart(width, '0');
    const json = (text) => JSON.stringify(text).slice(1, -1);
    const encoders = {
      python: (text) => json(text).replaceAll(/[^ -~]/g, (unit) => `\\u${hex(unit, 4)}`),
      go: (text) => json(text).replaceAll(/[<>&]/g, (unit) => `\\u${hex(unit, 4)}`),
      php: (text) => encoders.python(text).replaceAll('/', '\\/'),
      dotnet: (text) =>
        text.replaceAll('\\', '\\\\').replaceAll(/[^ -~]|["&'+<>`]/g, (unit) => `\\u${hex(unit, 4).toUpperCase()}`),
    };
    const redactor = knowing(key);
    for (const [name, encode] of Object.entries(encoders)) {
      for (const spell of [encode, (text) => encode(encode(text)), (text) => json(encode(text))]) {
        assert.equal(
          redactor.text(spell(`é<${key}>${key}/`)),
          spell('é<') + MASK + spell('>') + MASK + spell('/'),
          name,
        );
        const whole = spell(key);
        for (let cut = 1; cut < whole.length; cut++) {
          assert.equal(redactor.head(`= ${whole.slice(0, cut)}`), '= ', name);
        }
      }
    }
    assert.equal(knowing('QQ/a+b=c!9').text('?k=QQ/a%2Bb%3Dc%219&l=QQ%2fa%2bb%3dc!9'), `?k=${MASK}&l=${MASK}`);
  });

  it('masks the very place of each secret, among any escapes and however long the text', () => {
    const redactor = knowing('QQ/a+b&cdefghijk', 'b&cdefgh');
    const spelling = fc.constantFrom('QQ\\/a\\u002Bb&cdefghijk', 'QQ/a%252Bb\\u0026cdefghijk', 'b\\\\u0026cdefgh');
    const noise = fc
      .tuple(fc.constantFrom(' ', '\\n', '\\\\', '%2520', '\\u4e2d', '% \\ '), fc.nat(5000))
      .map(([unit, count]) => `<${unit.repeat(count)}>`);
    return holds(
      fc.property(fc.array(fc.tuple(noise, spelling), { maxLength: 4 }), (pairs) => {
        assert.ok(redactor.text(pairs.flat().join('')) === pairs.map(([before]) => before + MASK).join(''));
      }),
      50,
    );
  });

  it('leaves text without a secret as it is', () => {
    return holds(fc.property(secret, filler, (value, text) => knowing(value).text(text) === text));
  });

  it('searches for secrets once, when it first has to scrub', () => {
    const redactor = new Redactor();
    let searches = 0;
    redactor.learnLater(() => [`hunter2-${++searches}`]);
    assert.equal(searches, 0);
    assert.deepEqual(redactor.value(['hunter2-1']), [MASK]);
    assert.equal(redactor.text('hunter2-1 hunter2-2'), `${MASK} hunter2-2`);
  });

  it('leaves nothing of secrets that overlap or contain each other', () => {
    const redactor = knowing('abcdefghij', 'ghijklmnop', 'cdefghij');
    assert.equal(redactor.text('<abcdefghijklmnop>'), `<${MASK}>`);
  });

  it('scrubs the parts of a secret that a server prints by themselves', () => {
    const key =
      '-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBgkqhkiG9w0B\nAQEFAASCBKcwggSjAgEAAoIB\n-----END PRIVATE KEY-----';
    const redactor = knowing('Bearer tok-123456', 'p%40ssw0rd!', 'postgres://app:in-the-url@db/main', key);
    for (const part of ['tok-123456', 'p@ssw0rd!', 'in-the-url', 'AQEFAASCBKcwggSjAgEAAoIB']) {
      assert.equal(redactor.text(`got ${part}.`), `got ${MASK}.`);
    }
  });

  it('scrubs a short secret only where it stands alone, and never an everyday word', () => {
    const redactor = knowing('4821', '', '1', 'postgres');
    assert.equal(redactor.text('pin=4821 pid 148215 "a\\n4821"'), `pin=${MASK} pid 148215 "a\\n${MASK}"`);
    assert.equal(redactor.text('postgres 1 started'), 'postgres 1 started');
  });

  it('scrubs the strings and keys of a value without changing the original', () => {
    const value = { list: [1, null, 'a hunter2-x b'], 'hunter2-x': true };
    const copy = structuredClone(value);
    assert.deepEqual(knowing('hunter2-x').value(value), { list: [1, null, `a ${MASK} b`], [MASK]: true });
    assert.deepEqual(value, copy);
  });

  it('drops the beginning of a secret at the end of a text that was cut', () => {
    const token = 'tok-tok-0123456789';
    for (let length = 1; length < token.length; length++) {
      assert.equal(knowing(token).head(`${token} and ${token.slice(0, length)}`), `${MASK} and `);
    }
  });
});
