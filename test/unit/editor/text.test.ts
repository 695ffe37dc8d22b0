import assert from 'node:assert/strict';
import fc from 'fast-check';
import { clientBehind } from '../../../src/editor/forks';
import { count, describeProblem, plain, tokens } from '../../../src/editor/text';
import { holds } from '../../support/property';

describe('text in the editor', () => {
  it('can form no link, icon or second line, however it is put together', () => {
    const piece = fc.constantFrom('[', ']', '(', ')', '$', '\\', 'command:x', 'zap', '\n', '\u202e', '\u200b');
    const text = fc.array(piece, { maxLength: 30 }).map((pieces) => pieces.join(''));
    return holds(fc.property(text, (value) => assert.doesNotMatch(plain(value), /\]\(|\$\(|\n|\u202e/)));
  });

  it('reads the same as before', () => {
    assert.equal(plain('[a](command:b) $(zap) 数据库').replaceAll('\u200b', ''), '[a](command:b) $(zap) 数据库');
  });

  it('counts in the singular, the plural and thousands', () => {
    assert.deepEqual(
      [1, 999, 1000].map((amount) => count(amount, 'tool')),
      ['1 tool', '999 tools', '1,000 tools'],
    );
  });

  it('gives token counts roughly', () => {
    assert.deepEqual([87, 1234, 56_789].map(tokens), ['~87 tokens', '~1.2k tokens', '~57k tokens']);
  });

  it("names a problem's file and line once", () => {
    assert.equal(describeProblem({ file: '/a.json', line: 3, message: 'No comma' }), '/a.json, line 3: No comma');
    assert.equal(describeProblem({ file: '/a.json', message: 'Cannot read /a.json' }), 'Cannot read /a.json');
  });
});

describe('editors built on VS Code', () => {
  it('are offered Connect only where the chat ignores providers', () => {
    const names = ['Cursor', 'Windsurf - Next', 'Visual Studio Code', 'VSCodium'];
    assert.deepEqual(names.map(clientBehind), ['cursor', 'windsurf', undefined, undefined]);
  });
});
