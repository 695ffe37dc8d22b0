import assert from 'node:assert/strict';
import fc from 'fast-check';
import { freeSlug, slugify } from '../../../src/model/slug';
import { slugSchema } from '../../../src/model/slug-schema';
import { formatTemplate, parseTemplate } from '../../../src/model/template';
import { holds } from '../../support/property';

describe('slugs', () => {
  it('keeps a plain name and tidies the rest', () => {
    const names = ['github', 'my_db', 'Brave Search', '@scope/pkg.js', 'Café', 'a__b-'];
    assert.deepEqual(names.map(slugify), ['github', 'my_db', 'brave-search', 'scope-pkg-js', 'cafe', 'a-b']);
  });

  it('tells names in other scripts apart', () => {
    assert.notEqual(slugify('天气'), slugify('地图'));
  });

  it('makes a valid slug of any name, and another when that is taken', () =>
    holds(
      fc.property(fc.oneof(fc.string({ maxLength: 60, size: 'max' }), fc.string({ unit: 'binary' })), (name) => {
        const slug = slugSchema.parse(slugify(name));
        assert.notEqual(slugSchema.parse(freeSlug(slug, [slug])), slug);
      }),
    ));
});

describe('templates', () => {
  it('reads references, and leaves anything else as text', () => {
    assert.deepEqual(parseTemplate('a${env:X:-d}$Y${other}$${home}${vault:k}'), [
      'a',
      { kind: 'env', name: 'X', fallback: 'd' },
      '$Y${other}${home}',
      { kind: 'vault', name: 'k' },
    ]);
  });

  it('gives back any text that stands around a reference', () => {
    const text = fc.string({ unit: fc.constantFrom('$', '{', '}', 'env:', 'home', 'x', ':-'), minLength: 1 });
    return holds(
      fc.property(text, text, (before, after) => {
        const parts = [before, { kind: 'env' as const, name: 'X' }, after];
        assert.deepEqual(parseTemplate(formatTemplate(parts)), parts);
      }),
      5000,
    );
  });
});
