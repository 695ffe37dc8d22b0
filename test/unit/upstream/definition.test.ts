import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import fc from 'fast-check';
import { serviceSchema, vaultNameFor } from '../../../src/model/service';
import { formatTemplate } from '../../../src/model/template';
import { resolveDefinition, reveal } from '../../../src/upstream/definition/resolve';
import { inherit, mergeVariables, readVariable } from '../../../src/upstream/definition/variables';
import { loginVariables } from '../../../src/upstream/environment';
import { shellVariables } from '../../../src/upstream/login-shell';
import { eventually } from '../../support/eventually';
import { isRunning } from '../../support/mock';
import { newCaller, testPools } from '../../support/mock-pool';
import { holds } from '../../support/property';
import { scratchFolder } from '../../support/scratch-home';

describe('resolving a definition', () => {
  const newPool = testPools();

  it("names the project in the variable that the service's own tool used, whatever the caller has there", async () => {
    const t = newPool();
    const project = scratchFolder('project');
    const source = { client: 'claude-code', file: '.mcp.json', name: 'mock', projectVariable: 'CLAUDE_PROJECT_DIR' };
    const caller = newCaller({ project, variables: { CLAUDE_PROJECT_DIR: 'inherited' } });
    const seenBy = async (connection) =>
      (await t.data(t.stdio({}, { source }, connection).service, 'whoami', {}, { caller })).env.CLAUDE_PROJECT_DIR;
    assert.deepEqual([await seenBy({}), await seenBy({ env: { CLAUDE_PROJECT_DIR: 'own' } })], [project, 'own']);
  });

  it('fills in every kind of reference, and reads an env file as users save it', async () => {
    const t = newPool();
    const project = scratchFolder('project');
    mkdirSync(join(project, 'sub'));
    writeFileSync(join(project, 'token'), '\uFEFFfrom-file\r\n');
    writeFileSync(
      join(project, '.env'),
      '\uFEFFFIRST=1\r\n# note\r\nexport QUOTED="a b"\r\nRAW=${env:A}\r\nOWN=file\r\nA=file\r\n',
    );
    await t.vault.set({ shared: 'from-vault' });
    const args = ['${env:A}', '${env:B:-default}', '${env:EMPTY}', '${vault:shared}', '${file:token}', '$${env:A}'];
    const connection = {
      args: [...args, '${project}|${projectName}|${home}'],
      envFile: '.env',
      env: { OWN: 'own' },
      cwd: 'sub',
    };
    const caller = newCaller({ project, variables: { A: '${vault:shared}', EMPTY: '' } });
    const seen = await t.data(t.stdio({}, {}, connection).service, 'whoami', {}, { caller });
    const places = [project, basename(project), homedir()].join('|');
    assert.deepEqual(seen.args, ['${vault:shared}', 'default', '', 'from-vault', 'from-file', '${env:A}', places]);
    const { FIRST, QUOTED, RAW, OWN, A } = seen.env;
    assert.deepEqual(
      [FIRST, QUOTED, RAW, OWN, A, seen.cwd],
      ['1', 'a b', '${env:A}', 'own', 'file', join(project, 'sub')],
    );
  });

  it('takes no value for a template, whatever it holds', async () => {
    const t = newPool();
    await t.vault.set({ V: '$${env:A}${vault:V}$' });
    const text = fc.string({
      unit: fc.constantFrom('$', '{', '}', '${env:A}', '${vault:V}', ':-', 'a', '\\', '\n', '$&', '😀'),
    });
    const part = fc.oneof(
      text,
      fc.constantFrom({ kind: 'env', name: 'A' } as const, { kind: 'vault', name: 'V' } as const),
    );
    await holds(
      fc.asyncProperty(fc.array(part), text, async (parts, A) => {
        const service = serviceSchema.parse({
          id: 'x',
          slug: 'x',
          connection: { transport: 'stdio', command: 'x', args: [formatTemplate(parts)] },
        });
        const { connection } = await resolveDefinition(service, { A }, t.home, t);
        const expected = parts.map((piece) =>
          typeof piece === 'string' ? piece : piece.kind === 'env' ? A : '$${env:A}${vault:V}$',
        );
        assert.deepEqual(((await reveal(service, connection, t.vault)) as any).args, [expected.join('')]);
      }),
    );
  });

  it('needs each missing value once, and starts when they are supplied', async () => {
    const t = newPool();
    const { service, journal } = t.stdio({}, {}, { args: ['${env:UNSET}', '${env:UNSET}', '${vault:absent}'] });
    const missing = [{ kind: 'env', name: 'UNSET' } as const, { kind: 'vault', name: 'absent' } as const];
    assert.deepEqual(t.pool.health(service).missing, missing.slice(1));
    assert.equal(await t.pool.catalog(service, t.caller), undefined);
    await assert.rejects(t.call(service, 'echo'), {
      code: 'needs-value',
      message: /variable UNSET, the secret absent/,
    });
    assert.deepEqual([t.pool.health(service).state, t.pool.health(service).missing], ['needs-value', missing]);
    assert.match((await t.pool.check(service, t.caller)).fix!, /patchbay service supply mock1/);
    assert.deepEqual(journal.starts(), []);

    const changed: string[] = [];
    t.pool.catalogChanged.on((id) => changed.push(id));
    await t.vault.set(Object.fromEntries(missing.map((value) => [vaultNameFor(service.id, value), value.kind])));
    assert.deepEqual([changed, t.pool.health(service).state], [[service.id], 'sleeping']);
    assert.deepEqual((await t.data(service, 'whoami')).args, ['env', 'env', 'vault']);
    const caller = newCaller({ variables: { UNSET: 'set' } });
    assert.equal((await t.data(service, 'whoami', {}, { caller })).args[0], 'set');
  });

  it('says what one caller lacks though another has it', async () => {
    const t = newPool();
    const { service } = t.stdio({}, {}, { args: ['${env:UNSET}'] });
    for (const caller of [t.caller, newCaller({ variables: { UNSET: 'set' } }), t.caller]) {
      await t.pool.catalog(service, caller);
    }
    assert.deepEqual(t.pool.health(service).missing, [{ kind: 'env', name: 'UNSET' }]);
  });

  it('applies a rotated secret to the next call, without cutting a running one or touching other services', async () => {
    const t = newPool();
    await t.vault.set({ key: 'old-value' });
    const { service } = t.stdio({}, {}, { env: { KEY: '${vault:key}' } });
    const other = t.stdio().service;
    const [before, untouched] = await Promise.all([t.data(service, 'whoami'), t.data(other, 'whoami')]);
    const running = t.text(service, 'sleep', { ms: 300 });
    await t.vault.set({ key: 'new-value' });
    assert.deepEqual([before.env.KEY, (await t.data(service, 'whoami')).env.KEY], ['old-value', 'new-value']);
    assert.deepEqual([await running, (await t.data(other, 'whoami')).pid], ['slept', untouched.pid]);
    await eventually(() => assert.ok(!isRunning(before.pid)));
  });

  it('follows an env file as it appears and changes', async () => {
    const t = newPool({ fileFreshMs: 0 });
    const envFile = join(scratchFolder(), '.env');
    const { service, journal } = t.stdio({}, {}, { envFile });
    await assert.rejects(t.call(service, 'echo'), /mock1 cannot read .*\.env/);
    for (const value of ['one', 'one', 'two']) {
      writeFileSync(envFile, `VALUE=${value}`);
      assert.equal((await t.data(service, 'whoami')).env.VALUE, value);
    }
    assert.equal(journal.starts().length, 2);
    await eventually(() => assert.equal(t.pool.processCount, 1));
  });

  it("passes on neither the hub's variables nor the hosting process's, unless the service sets them", async () => {
    const t = newPool();
    assert.ok(process.env.PATCHBAY_VAULT_KEY);
    process.env.ONLY_IN_HOST = '1';
    const variables = { PATCHBAY_HOME: '/x', ELECTRON_RUN_AS_NODE: '1', VSCODE_IPC_HOOK: 'x', MINE: 'yes' };
    const { service } = t.stdio({}, {}, { env: { PATCHBAY_OWN: 'own', COPY: '${env:PATCHBAY_HOME:-hidden}' } });
    const { env } = await t.data(service, 'whoami', {}, { caller: newCaller({ variables }) });
    delete process.env.ONLY_IN_HOST;
    assert.deepEqual(
      Object.keys(env).filter((name) => /PATCHBAY|ELECTRON|VSCODE|HOST$/.test(name)),
      ['PATCHBAY_OWN'],
    );
    assert.deepEqual([env.MINE, env.COPY, env.PATH], ['yes', 'hidden', (await loginVariables()).PATH]);
  });

  it('scrubs secrets from every source out of the log and the errors', async () => {
    const t = newPool();
    const secrets = ['canary-referenced-1', 'canary-inherited-2', 'canary-password-3', 'canary-in-file-4'];
    const envFile = join(scratchFolder(), '.env');
    writeFileSync(envFile, `API_KEY=${secrets[3]}`);
    const variables = { A_TOKEN: secrets[0]!, B_SECRET: secrets[1]!, DATABASE_URL: `postgres://me:${secrets[2]}@db/x` };
    const how = { caller: newCaller({ variables }) };
    const { service } = t.stdio({}, {}, { args: ['${env:A_TOKEN}'], envFile });
    await t.call(service, 'stderr', { text: `\u001B[31mleak ${secrets.join(' ')}\u001B[0m` }, how);
    const failure = await t.call(service, 'crash', {}, how).catch((error) => error.message);
    for (const shown of [failure, t.pool.log(service.id), t.pool.health(service).error]) {
      assert.match(shown, /^leak( •+){4}$/m);
    }
  });

  it('finds a command on the PATH of the caller, and names the PATH when it does not', async () => {
    const t = newPool();
    const { service } = t.stdio({}, {}, { command: basename(process.execPath) });
    const empty = scratchFolder('bin');
    const lost = newCaller({ variables: { PATH: empty } });
    const detail = `mock1 cannot start: the command "${basename(process.execPath)}" was not found on the PATH ${empty}. Install it, or give its full path.`;
    await assert.rejects(t.call(service, 'echo', {}, { caller: lost }), { message: detail });
    assert.equal((await t.pool.check(service, lost)).detail, detail);
    const caller = newCaller({ variables: { PATH: dirname(process.execPath) } });
    await t.call(service, 'echo', {}, { caller });
    await t.call(service, 'echo');
    assert.equal((await t.pool.check(service, caller)).status, 'ok');
    await assert.rejects(t.call(t.stdio({}, {}, { cwd: 'nowhere' }).service, 'echo'), /nowhere, which is not a folder/);
  });
});

describe('variables', () => {
  const all = {
    PATH: 'p',
    https_proxy: 'x',
    EDITOR: 'vi',
    GITHUB_TOKEN: 't',
    DB: 'pg://u:pw@h',
    KEPT_TOKEN: 'k',
    PATCHBAY_X: '1',
  };

  for (const [inheritEnv, names] of [
    ['all', 'PATH https_proxy EDITOR GITHUB_TOKEN DB KEPT_TOKEN'],
    ['no-secrets', 'PATH https_proxy EDITOR KEPT_TOKEN'],
    ['minimal', 'PATH https_proxy KEPT_TOKEN'],
  ] as const) {
    it(`inherits ${names} under ${inheritEnv}`, () => {
      assert.equal(Object.keys(inherit(all, { inheritEnv, passEnv: ['KEPT_TOKEN', 'PATCHBAY_X'] })).join(' '), names);
    });
  }

  it('ignores letter case on Windows only', () => {
    assert.deepEqual(mergeVariables([{ Path: 'a' }, { PATH: 'b' }], 'win32'), { PATH: 'b' });
    assert.equal(readVariable({ Path: 'a' }, 'PATH', 'win32'), 'a');
    for (const platform of ['linux', 'darwin'] as const) {
      assert.deepEqual(mergeVariables([{ Path: 'a' }, { PATH: 'b' }], platform), { Path: 'a', PATH: 'b' });
      assert.equal(readVariable({ Path: 'a' }, 'PATH', platform), undefined);
    }
  });

  function fromProfile(profile: string, timeoutMs = 20_000) {
    const HOME = scratchFolder('home');
    writeFileSync(join(HOME, '.profile'), profile);
    return shellVariables('/bin/sh', { HOME, PATH: '/usr/bin:/bin' }, timeoutMs);
  }

  it('reads what a noisy login shell sets', async () => {
    const set = await fromProfile(
      'printf "Welcome FAKE=1"; echo oops >&2; read answer; export TWO="a\nb=c"; sleep 2 &',
    );
    assert.deepEqual([set.TWO, set.FAKE], ['a\nb=c', undefined]);
  });

  it('does without a login shell that hangs, exits or is missing', async () => {
    const outcomes = [fromProfile('sleep 60', 100), fromProfile('exit 1'), shellVariables('/no/such/shell', {})];
    assert.deepEqual(await Promise.all(outcomes), [{}, {}, {}]);
  });
});
