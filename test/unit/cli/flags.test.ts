import assert from 'node:assert/strict';
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseDuration, parsePairs, parseTime, wholeNumber } from '../../../src/cli/arguments';
import { connectionFrom } from '../../../src/cli/commands/connection-flags';
import { absolutePath } from '../../../src/cli/paths';

describe('values on the command line', () => {
  it('need a unit for a duration, so that 30 is taken neither for seconds nor for milliseconds', () => {
    assert.deepEqual(
      ['250ms', '1.5s', '2m', '1h', '1d'].map(parseDuration),
      [250, 1500, 120_000, 3_600_000, 86_400_000],
    );
    for (const text of ['30', '0s', '-1s', 's', '1w']) assert.throws(() => parseDuration(text), /with its unit/);
  });

  it('take a date for local midnight, and an age for a time before now', () => {
    assert.equal(parseTime('2027-03-04'), new Date(2027, 2, 4).getTime());
    assert.equal(parseTime('2027-03-04T05:06Z'), Date.UTC(2027, 2, 4, 5, 6));
    const before = Date.now();
    const time = parseTime('1h') + 3_600_000;
    assert.ok(before <= time && time <= Date.now());
    for (const text of ['yesterday', '5', '2027-13-01', '2027-02-30', '2027-02-30T10:00']) {
      assert.throws(() => parseTime(text), /Give a date/);
    }
  });

  it('refuse a number that is only partly one', () => {
    for (const text of ['', '8x', '1e3', '1.5', '70000']) {
      assert.throws(() => wholeNumber(0, 65535)(text), /0 to 65535/);
    }
  });

  it('split a pair at its first =, and do not quote a malformed one', () => {
    assert.deepEqual(parsePairs(['A=b=c', 'EMPTY='], '--env'), { A: 'b=c', EMPTY: '' });
    assert.throws(() => parsePairs(['sk-secret'], '--env'), { message: '--env takes NAME=VALUE.' });
  });

  it('expand a leading ~', () => {
    assert.deepEqual(['~/a', '~a'].map(absolutePath), [join(homedir(), 'a'), resolve('~a')]);
  });
});

describe('a connection from flags', () => {
  const stdio = (...args: Parameters<typeof connectionFrom>): any => connectionFrom(...args);
  const URL = ['https://example.com/mcp'];

  it('makes relative paths absolute, and leaves package names and references alone', () => {
    const { command, args, cwd } = stdio(
      ['bin/server', './data', '.', '@scope/name', '${project}/x', './${env:F}'],
      {},
    );
    assert.equal(command, resolve('bin/server'));
    assert.deepEqual(args, [resolve('data'), resolve('.'), '@scope/name', '${project}/x', `${resolve('.')}/\${env:F}`]);
    assert.equal(cwd, undefined);
  });

  it('runs here when an argument names a file that is here', () => {
    const { args, cwd } = stdio(['node', 'package.json'], {});
    assert.deepEqual({ args, cwd }, { args: ['package.json'], cwd: process.cwd() });
  });

  it('leaves paths relative to a folder that was given', () => {
    assert.deepEqual(stdio(['node', './x.js'], { cwd: '/srv' }).args, ['./x.js']);
  });

  it('replaces a header whatever its letter case, and keeps the others', () => {
    const saved = connectionFrom(URL, { header: ['X-Key: old', 'X-Team=a:b'], transport: 'sse' });
    const edited = connectionFrom([], { header: ['x-key: new'] }, saved);
    assert.deepEqual(edited, { ...saved, headers: { 'X-Team': 'a:b', 'x-key': 'new' } });
  });

  it('infers the kind of auth, and keeps its other fields on an edit', () => {
    assert.deepEqual(stdio(URL, { bearer: 't' }).auth, { type: 'bearer', token: 't' });
    const saved = connectionFrom(URL, { auth: 'client-credentials', clientId: 'id', clientSecret: 'old' });
    assert.deepEqual(stdio([], { clientSecret: 'new' }, saved).auth, {
      type: 'client-credentials',
      clientId: 'id',
      clientSecret: 'new',
    });
    assert.equal(stdio([], { auth: 'auto' }, saved).auth, undefined);
  });

  it('refuses a URL or a command line that could never work', () => {
    for (const url of ['example.com/mcp', 'localhost:3000/mcp', '127.0.0.1:3000', 'ws://example.com']) {
      assert.throws(() => connectionFrom([url], {}), /must start with https/);
    }
    assert.throws(() => connectionFrom(['http://'], {}), /not a URL/);
    assert.throws(() => connectionFrom(['docs'], { transport: 'http' }), /not a URL/);
    assert.throws(() => connectionFrom(['npx -y server'], {}), /separate words/);
    for (const fine of ['python3.11', '/opt/My App/server', '.venv/bin/python', 'https://${env:HOST}/mcp']) {
      assert.doesNotThrow(() => connectionFrom([fine], {}));
    }
  });

  it('refuses a flag that would have no effect', () => {
    assert.throws(() => connectionFrom(URL, { env: ['A=b'] }), /--env is for a service that runs a command/);
    assert.throws(() => connectionFrom(['npx'], { clientId: 'x' }), /--client-id is for a service that has a URL/);
    assert.throws(() => connectionFrom(URL, { auth: 'bearer' }), /needs --bearer/);
  });
});
