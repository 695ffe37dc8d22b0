import assert from 'node:assert/strict';
import fc from 'fast-check';
import { Redactor } from '../../../src/activity/redactor';
import { connectionSchema, describeConnection, mapTemplates } from '../../../src/model/connection';
import { formatTemplate, parseTemplate } from '../../../src/model/template';
import {
  abandonedSecrets,
  looksLikeCredentialName,
  maskConnection,
  restoreMasked,
  revealSecrets,
  secretsIn,
  stowSecrets,
} from '../../../src/registry/secrets';
import { Vault } from '../../../src/registry/vault';
import { holds } from '../../support/property';
import { scratchFolder } from '../../support/scratch-home';

const stdio = (fields): any => connectionSchema.parse({ transport: 'stdio', command: 'npx', ...fields });
const remote = (fields): any => connectionSchema.parse({ transport: 'http', url: 'https://a.example/mcp', ...fields });
const args = (...list) => stdio({ args: list });
const env = (variables) => stdio({ env: variables });
const url = (address) => remote({ url: address });
const headers = (values) => remote({ headers: values });
const masked = (connection): any => maskConnection(connection);

const RANDOM = 'q7Zp3LmX9vB2nR8tK4wYc6Hd';
// Put together here, so that scanners for leaked keys do not trip over this file.
const SHAPED = ['ghp', 'A'.repeat(36)].join('_');

/** The secret in each stands between « and ». */
const WITH_SECRETS = [
  env({ GITHUB_TOKEN: '«short»' }),
  env({ PGPASSWORD: '«1234»' }),
  env({ MYSQL_PWD: '«a b;c&d»' }),
  env({ apiKey: '«abc.def»' }),
  env({ DB_PASSWORD: '«$ecret$WORD»' }),
  env({ DB_PASSWORD: '«$UPER»' }),
  env({ DB_PASSWORD: '«a$(b)c%DEF%»' }),
  env({ CLIENT_SECRET: '«/not/a-path»' }),
  env({ AWS_SECRET_ACCESS_KEY: '«/wJa1rXU/K7MD3NG9bPx2fiCYz8AMPLE»' }),
  env({ AUTH: 'Bearer «abcdef»' }),
  env({ AUTH: '«user:hunter2»' }),
  env({ ANYTHING: '«a-long-value-of-unknown-kind»' }),
  env({ ANYTHING: '«first.last-of-unknown-kind.canary»' }),
  env({ SERVICE_NAME: `«${SHAPED}»` }),
  env({ WORKSPACE_ID: `«${SHAPED}»` }),
  env({ DATABASE_URL: 'postgres://app:«p@ss/w#rd»@db.example:5432/main' }),
  env({ REDIS_URL: 'redis://:«hunter2»@localhost' }),
  args('--dsn', 'root:«hunter2»@tcp(localhost:3306)/db'),
  env({ SENTRY_DSN: `https://«${RANDOM}»@o1.example/2` }),
  args('Server=db;User Id=sa;Password=«two words»;Encrypt=true'),
  env({ HOOK_URL: `https://hooks.example/services/T01/B02/«${RANDOM}»` }),
  args('{"Authorization": "Bearer «abc123»", "Notion-Version": "2022-06-28"}'),
  env({ TOKEN: '${env:TOKEN:-«a-default»}' }),
  env({ API_KEY: '${env:USER}:«literal-half»' }),
  args('--token', '«abc»'),
  args('--api-key=«a b=c»'),
  args('--password', '«-starts-with-a-dash9!»'),
  args('--password', '«pass=word»'),
  args('--token', '«-Xy_abQ»'),
  args('run', '-e', 'TOKEN=«abc;def ghi=j»', 'image'),
  args('run', '--env=DB_PASS=«abc»', 'image'),
  args('API_KEY=«abc»', 'node'),
  args('--header', 'Authorization: Bearer «abc»'),
  args('--header', 'X-Custom:«anything-at-all»'),
  args('--headers', 'Authorization', 'Bearer «lowercaseonly»'),
  args('--headers', 'X-Api-Key', '«abc123»'),
  args('mongodb+srv://u:«hunter2»@cluster.example/db?retryWrites=true'),
  args('jdbc:mysql://db/main?user=u&password=«hunter2»&ssl=true'),
  args('--config', '{"githubToken":"«a\\"b»","region":"eu"}'),
  args('--config', '"{\\"apiKey\\":\\"«abc»\\"}"'),
  args('--config', '{"auth":{"password":"«abc»"}}'),
  args('-c', 'TOKEN=«abc» exec server --secret "«d e»" --port 80'),
  args('-c', 'curl -H "X-Api-Key: «abc»" -u me:«hunter2» localhost'),
  stdio({ command: 'db-server', args: ['-p', '«hunter2»'] }),
  args('-h', 'db', '-P', '3306', '-p', '«letmein»', '-u', 'root'),
  args('--user=admin', '-p', '«123456»'),
  args('-y', 'db-server', '-p', '«hunter2»'),
  args('-p', '@a/b', 'db-server', '-u', 'root', 'main', '-p', '«letmein»'),
  args('-uroot', '-p«hunter2»', '-port', '80'),
  args('-c', 'mysql -u root -p«letmein» main'),
  args('-c', 'sshpass -p «hunter2» ssh host'),
  args('jdbc:oracle:thin:scott/«tiger»@//db:1521/main'),
  args('--proxy', 'me:«hunter2»@proxy:8080'),
  args('Driver=x;Pwd=«{a;b}»;Uid=me'),
  args('--config', '{"auth":false,"apiKey":«12345678»}'),
  env({ NEO4J_AUTH: '«neo4j/hunter2»' }),
  env({ DB_PSW: '«hunter2»' }),
  args('start', `«${RANDOM}»`),
  args('start', `«napi_${'abcdefghij'.repeat(5)}»`),
  args('-k', '«3f2b8c1e-9a4d-4e7b-8c2f-1d5e6a7b8c9d»'),
  args('--name', `«${SHAPED}»`),
  args('mcp-remote', 'https://a.example/sse?apiKey=«abc»'),
  stdio({ command: 'server --token «abc»' }),
  url('https://me:«hunter2»@a.example/mcp'),
  url('https://me:«12345»@a.example'),
  url('https://a.example/mcp?profile=work&api_key=«abc»&x=1'),
  url(`https://a.example/mcp?config=«${RANDOM}==»`),
  url(`https://a.example/api/mcp/s/«${RANDOM}»/mcp`),
  url('https://a.example/«3f2b8c1e-9a4d-4e7b-8c2f-1d5e6a7b8c9d»/sse'),
  url(`\${env:BASE}/s/«${RANDOM}»/mcp?token=«abc»`),
  url(`https://\${env:HOST}/mcp?token=«abc»`),
  headers({ Authorization: 'Bearer «abc»' }),
  headers({ Cookie: '«a=1; b=2»' }),
  headers({ 'X-Whatever': '«could-be-anything»' }),
  headers({ 'X-Whatever': '«could.be.anything»' }),
  remote({ auth: { type: 'bearer', token: '«abc»' } }),
  remote({ auth: { type: 'client-credentials', clientId: 'me', clientSecret: '«abc»' } }),
];

const READABLE = [
  env({ NODE_ENV: 'production', PORT: '3000', MAX_TOKENS: '4096', DEFAULT_MINIMUM_TOKENS: '10000', USE_AUTH: 'true' }),
  env({ GIT_AUTHOR_NAME: 'Ada', KEYBOARD: 'us', API_KEY: '', TOKEN: '${env:TOKEN}', SECRET: '${vault:shared}' }),
  env({ GOOGLE_APPLICATION_CREDENTIALS: '/home/me/keys/service-account.json', SSH_KEY: '~/.ssh/id_ed25519' }),
  env({ KEY_FILE: '${home}/key.pem', DATA: 'C:\\Users\\me\\My Documents\\2025-09-04-USFest\\', PWD: '/home/me' }),
  env({ PATH: '/usr/local/bin:/usr/bin:${env:PATH}', NODE_OPTIONS: '--max-old-space-size=4096' }),
  env({ TOKEN_URL: 'https://login.example/oauth2/v2.0/token', TOOLSETS: 'repos,issues,pull_requests,actions' }),
  env({ HOST: 'db.eu-west-1.internal.example.com', LOG_LEVEL: '${env:LOG_LEVEL:-info}' }),
  args('-y', '@modelcontextprotocol/server-filesystem@2026.8.31', '/home/me/Документы', '${project}'),
  args('awslabs.s3-tables-mcp-server@latest', 'markitdown-mcp@0.0.1a4', 'mcp-server-k8s-e2e-a11y-i18n'),
  args('run', '-e', 'GITHUB_TOKEN', '-e', 'TFE_TOKEN=${TFE_TOKEN}', 'ghcr.io/github/github-mcp-server:v1'),
  args(`mcr.microsoft.com/playwright/mcp@sha256:${'3f2b8c1e'.repeat(8)}`),
  args('--from', `git+https://github.com/a/b@${'3f2b8c1e'.repeat(5)}`, '--project-ref', RANDOM),
  args('--auth', 'oauth', '--no-auth', 'server', '--token-file', 'token', '--api-key', '--verbose'),
  args('--oauth', 'https://a.example/mcp', '--key', './private.pem', '--max-tokens', '100'),
  args('--header', 'Authorization:${AUTH_HEADER}', '-c', 'exec server --token "$API_TOKEN" --key=$(cat key)'),
  args('postgresql://me@localhost:5432/db', 'http://localhost:4873/@scope/name', '--user', '1000:1000'),
  args('-y', '-p', 'typescript', '-p', 'mcp-server2', '-p', 'python3', '-p', '@a/b@1', '-p', '3.12', '-print0'),
  args('run', '-u', 'node', '-p', '8080:80', '-p', '127.0.0.1:53:53/udp', '-p', '5432', '-p', './app', '-p', '-v'),
  args('-c', 'mkdir -p build2 && docker run -u node -p 80:80 image:1@sha256:12ab', '{"apiKey":null}'),
  args('-u', '-m', 'server', '-p', 'work', '-c', 'docker run --name mysql -p 3306:3306 image'),
  args('-y', '-p', 'context7', 'server', '--user', 'me'),
  args('--yes', '--registry', 'local', '-p', '@a/b@^1.2', 'server', '--user', 'me'),
  stdio({ command: '/usr/bin/uv', args: ['run', '--with', 'mcp', '-p', '3.12', 'server', '-u', 'me'] }),
  stdio({ command: 'uvx', args: ['--with', 'mcp', '-p', '>=3.11', 'server'] }),
  stdio({ command: 'C:\\bin\\cargo.exe', args: ['run', '--release', '-p', 'server2'] }),
  stdio({ command: 'cmd', args: ['/c', 'npx', '-y', '-p', 'context7', 'server'] }),
  args('compose', '-f', 'a.yml', '-p', 'my-project', 'run', '--user', 'node', 'server'),
  args('run', '-u', '1000:1000', 'image', '-p', 'staging'),
  args('run', '-u', 'node', '-p', '${env:PORT}:8080', '-p', '[::1]:80:80', '-p', '127.0.0.1::80', '-p', '9:9/sctp'),
  args('server', '-p', 'http://localhost:8080/', '-p', '${env:TEAM}-staging', '-p', 'Answer in one line.'),
  args('npm:server@1.2.3', 'owner/repo@v1', 'ssh://git@host:2222/repo', 'python', '-u', 'server.py', '-p', 'work'),
  url('https://a.example:8443/v1/mcp?features=docs%2Caccount%2Cdatabase%2Cdebugging&read_only=true'),
  url('https://a.example/mcp?key=${env:KEY}'),
  url('https://${env:USER}:${env:PASSWORD}@a.example/mcp'),
  headers({ Authorization: 'Bearer ${env:TOKEN}', 'X-Key': '${vault:key}', 'X-Empty': '' }),
  remote({ auth: { type: 'oauth', clientId: RANDOM } }),
];

const unmarked = (marked) => mapTemplates(marked, (text) => text.replaceAll(/[«»]/g, ''));
const canonical = (connection) => mapTemplates(connection, (text) => formatTemplate(parseTemplate(text)));
const shown = (connection) => mapTemplates(maskConnection(connection), (text) => text.replaceAll(/•+\(\w+\)/g, '«»'));
const titleOf = (connection) =>
  [describeConnection(connection), ...['env', 'headers', 'auth'].map((field) => JSON.stringify(connection[field]))]
    .filter((part) => part && part !== '{}')
    .join(' ');

const fragment = fc.oneof(
  fc.string(),
  fc.constantFrom(
    '--token',
    '--header',
    '-e',
    'TOKEN=',
    'password=',
    'Bearer ',
    'https://u:',
    '@h/',
    '?key=',
    '"',
    ' ',
  ),
  fc.constantFrom('$', '$${', '${env:A}', '${env:KEY:-default}', '${vault:shared}', '${home}', '${B}', RANDOM, SHAPED),
);
const template = fc.array(fragment, { maxLength: 4 }).map((fragments) => fragments.join(''));
const variables = fc.dictionary(fc.constantFrom('TOKEN', 'token', 'X-Key', 'X Key', 'OTHER', 'Accept'), template);
const anyConnection = fc.oneof(
  fc.record({ args: fc.array(template, { maxLength: 6 }), env: variables }).map(stdio),
  fc.record({ url: template.map((rest) => `https://${rest}`), headers: variables }).map(remote),
);

describe('finding secrets', () => {
  for (const marked of WITH_SECRETS) {
    it(`finds the secret in ${titleOf(marked)}`, () => {
      const planted: string[] = [];
      const expected = mapTemplates(marked, (text) =>
        text.replaceAll(/«(.*?)»/g, (_, secret) => {
          planted.push(secret);
          return '«»';
        }),
      );
      assert.deepEqual(secretsIn(unmarked(marked)), planted);
      assert.deepEqual(shown(unmarked(marked)), expected);
    });
  }

  for (const connection of READABLE) {
    it(`leaves ${titleOf(connection)} readable`, () => {
      assert.deepEqual(maskConnection(connection), connection);
      assert.deepEqual(secretsIn(connection), []);
    });
  }

  it('masks harmless headers and long names, but does not take them for secrets', () => {
    const harmless = [
      headers({ 'Content-Type': 'application/json', 'X-Readonly': 'true', 'X-Toolsets': 'repos,issues' }),
      env({ GOOGLE_CLOUD_PROJECT: 'my-rather-long-project-123456', AUTH_MODE: 'oauth' }),
    ];
    for (const connection of harmless) {
      const hidden: any = shown(connection);
      assert.deepEqual(new Set(Object.values(hidden.headers ?? hidden.env)), new Set(['«»']));
      assert.deepEqual(secretsIn(connection), []);
    }
  });

  it('hides the whole of a long variable, and knows the secrets inside it too', () => {
    const json = '{"Authorization": "Bearer abc123", "X-Other": "unrecognised"}';
    assert.deepEqual(shown(env({ HEADERS: json })), env({ HEADERS: '«»' }));
    assert.deepEqual(secretsIn(env({ HEADERS: json })), [json, 'abc123']);
  });

  it('tells the names of credentials from words that only contain them', () => {
    for (const name of ['OPENAI_APIKEY', 'npm_config__authToken', 'GH_PAT', 'DBPASS', 'Authorization', 'X-Api-Key']) {
      assert.equal(looksLikeCredentialName(name), true, name);
    }
    for (const name of ['PATH', 'PWD', 'OLDPWD', 'XAUTHORITY', 'GIT_AUTHOR_EMAIL', 'KEYCLOAK_URL', 'PROXY_BYPASS']) {
      assert.equal(looksLikeCredentialName(name), false, name);
    }
  });
});

describe('saving a masked definition', () => {
  it('gives back exactly what was saved', () => {
    return holds(
      fc.property(anyConnection, (saved) => assert.deepEqual(restoreMasked(maskConnection(saved), saved), saved)),
      1000,
    );
  });

  it('keeps each value with its mask in any order of arguments', () => {
    const saved = args('--token', 'first', '--token', 'second', '--key=third', 'plain');
    const orders = fc.shuffledSubarray([0, 1, 2, 3, 4, 5]);
    return holds(
      fc.property(orders, (order) => {
        const pick = (connection) => args(...order.map((index) => connection.args[index]));
        assert.deepEqual(restoreMasked(pick(masked(saved)), saved), pick(saved));
      }),
    );
  });

  it('keeps the value when the text around its mask, or its name, is edited', () => {
    const saved = env({ DATABASE_URL: 'postgres://app:pa$$${word@old/db', TOKEN: 'abc' });
    const { DATABASE_URL, TOKEN } = masked(saved).env;
    const edited = env({ DATABASE_URL: DATABASE_URL.replace('old', '${env:HOST}'), GH_TOKEN: TOKEN, NEW_KEY: 'typed' });
    assert.deepEqual(
      restoreMasked(edited, saved),
      canonical(env({ DATABASE_URL: 'postgres://app:pa$$${word@${env:HOST}/db', GH_TOKEN: 'abc', NEW_KEY: 'typed' })),
    );
  });

  it('refuses a mask that is damaged, or that belongs to another service or to none', () => {
    const saved = env({ TOKEN: 'abc' });
    const mask = masked(saved).env.TOKEN;
    const refusal = { code: 'invalid', message: /env\.TOKEN holds a mask/ };
    for (const damaged of [mask.slice(0, -1), mask.slice(3), '••••', masked(env({ KEY: 'abc' })).env.KEY]) {
      assert.throws(() => restoreMasked(env({ TOKEN: damaged }), saved), refusal);
    }
    assert.throws(() => restoreMasked(masked(saved), undefined), refusal);
  });
});

describe('stowing secrets', () => {
  let vault;
  beforeEach(() => (vault = new Vault(scratchFolder('vault'), new Redactor())));

  it('leaves references that name the place, and nothing more to stow', async () => {
    const stowed = await stowSecrets(stdio({ args: ['--api-key=abc'], env: { DB: 'mysql://u:pw@h' } }), 'id', vault);
    const expected = stdio({
      args: ['--api-key=${vault:id/args/api-key}'],
      env: { DB: 'mysql://u:${vault:id/env/DB}@h' },
    });
    assert.deepEqual(stowed, expected);
    for (const marked of WITH_SECRETS) {
      const again = await stowSecrets(unmarked(marked), 'id', vault);
      assert.deepEqual(secretsIn(again), [], titleOf(marked));
      assert.deepEqual(await revealSecrets(again, vault, 'id'), unmarked(marked));
    }
  });

  it('is undone by revealing', () => {
    let count = 0;
    return holds(
      fc.asyncProperty(anyConnection, async (connection) => {
        const id = `service-${count++}`;
        const revealed = await revealSecrets(await stowSecrets(connection, id, vault), vault, id);
        assert.deepEqual(canonical(revealed), canonical(connection));
        await vault.remove(vault.names());
      }),
    );
  });

  it('keeps a masked value secret when it is moved to a place that would not give it away', async () => {
    const saved = stdio({ args: ['--token', 'first'], env: { TOKEN: 'second' } });
    const {
      args: [flag, value],
      env: { TOKEN },
    } = masked(saved);
    const stowed = await stowSecrets(stdio({ args: [value, flag], env: { OTHER: `a ${TOKEN}` } }), 'id', vault, saved);
    assert.doesNotMatch(JSON.stringify(stowed), /first|second/);
    assert.deepEqual(await revealSecrets(stowed, vault), stdio({ args: ['first', flag], env: { OTHER: 'a second' } }));
  });

  it('never replaces an entry that the definition still refers to', async () => {
    const first: any = await stowSecrets(args('--token', 'first'), 'id', vault);
    const both = await stowSecrets(args('--token', 'second', ...first.args), 'id', vault);
    assert.deepEqual(await revealSecrets(both, vault), args('--token', 'second', '--token', 'first'));
  });

  it('reveals shared entries only when no service is named, and leaves missing ones', async () => {
    await vault.set({ shared: 'value' });
    const connection = env({ A: '${vault:shared}', B: '${vault:missing}' });
    assert.deepEqual(await revealSecrets(connection, vault, 'id'), connection);
    assert.deepEqual(await revealSecrets(connection, vault), env({ A: 'value', B: '${vault:missing}' }));
  });

  it('names the stowed entries that no definition needs any more', async () => {
    const { env: stowed }: any = await stowSecrets(env({ A_KEY: 'a', B_KEY: 'b', C_KEY: 'c' }), 'id', vault);
    await vault.set({ 'id/oauth/1': 'tokens', 'id/unset/X': 'supplied', 'other/env/A_KEY': 'not its own' });
    const connections = [env({ A_KEY: stowed.A_KEY }), env({ BORROWED: stowed.B_KEY })];
    assert.deepEqual(abandonedSecrets('id', connections, vault), ['id/env/C_KEY']);
  });
});
