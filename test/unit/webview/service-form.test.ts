import assert from 'node:assert/strict';
import { serviceDraftSchema } from '../../../src/model/service';
import {
  blankForm,
  changesBetween,
  formOf,
  readService,
  withConnection,
  withPaste,
} from '../../../webview/service-form/form';

const url = 'https://example.com/mcp';
const CONNECTIONS = [
  { transport: 'stdio', command: 'npx', args: ['', 'a b', 'c\nd'], env: { KEY: ' x ' }, cwd: 'sub', passEnv: ['A'] },
  { transport: 'sse', url: '${env:URL}', headers: { 'X-Team': 'a' } },
  { transport: 'http', url, auth: { type: 'none' } },
  { transport: 'http', url, auth: { type: 'bearer', token: '${vault:token}' } },
  { transport: 'http', url, auth: { type: 'oauth', clientId: 'a', scopes: ['b', 'c'], callbackPort: 8080 } },
  { transport: 'http', url, auth: { type: 'client-credentials', clientId: 'a', clientSecret: 'b' } },
];

const serviceWith = (connection) =>
  serviceDraftSchema.parse({
    slug: 'db',
    description: 'Orders',
    connection,
    allowedTools: ['get_*'],
    toolRules: { get_all: 'ask' },
    sendRoots: false,
    limits: { timeoutMs: 1234, retries: 0 },
  });
const wrongFields = (fields) => Object.keys(readService({ ...blankForm(), slug: 'a', command: 'b', ...fields }).errors);

describe('the service form', () => {
  it('changes nothing that the user left alone', () => {
    for (const saved of CONNECTIONS.map(serviceWith)) {
      assert.deepEqual(changesBetween(saved, readService(formOf(saved)).draft!), {});
    }
  });

  it('reports just what changed, with null for what was cleared', () => {
    const saved = serviceWith(CONNECTIONS[0]);
    const { draft } = readService({ ...formOf(saved), description: '', limitTexts: { timeoutMs: '2.5', retries: '' } });
    assert.equal(JSON.stringify(changesBetween(saved, draft!)), '{"description":null,"limits":{"timeoutMs":2500}}');
    assert.deepEqual(changesBetween(saved, readService({ ...formOf(saved), restricted: false }).draft!), {
      allowedTools: null,
    });
  });

  it('never saves an allow-list that was trimmed to nothing, as that would allow everything', () => {
    assert.deepEqual(wrongFields({ restricted: true, allowedTools: [] }), ['allowedTools']);
  });

  it('passes over rows that were added and left blank', () => {
    const { draft } = readService({ ...blankForm(), slug: 'a', command: 'b', args: ['', undefined], env: [['', '']] });
    assert.deepEqual(draft?.connection, { ...draft?.connection, args: [''], env: {} });
  });

  it("replaces only a saved service's connection with a pasted one, even while another field is wrong", () => {
    const saved = serviceWith({ transport: 'stdio', command: 'old', inheritEnv: 'minimal', passEnv: ['A'] });
    const edited = { ...formOf(saved), description: 'Typed', limitTexts: { retries: 'many' } };
    const { connection } = serviceWith({ transport: 'stdio', command: 'new' });
    assert.deepEqual(withConnection(edited, connection), { ...edited, command: 'new' });
  });

  it('keeps what was typed for a new service through each paste', () => {
    const paste = (slug, ...args) =>
      serviceDraftSchema.parse({ slug, connection: { transport: 'stdio', command: slug, args } });
    const typed = { description: 'Typed', sharing: 'all', limitTexts: { retries: '2' } } as const;
    const first = withPaste({ ...blankForm(), ...typed }, paste('a'), undefined);
    assert.deepEqual(first, { ...formOf(paste('a')), ...typed });
    assert.equal(withPaste(first, paste('b'), paste('a')).slug, 'b');

    const trimmed = { ...first, slug: 'mine', restricted: true, allowedTools: ['read'] };
    assert.deepEqual(withPaste(trimmed, paste('a', '-v'), paste('a')), { ...trimmed, args: ['-v'] });
    assert.deepEqual(withPaste(trimmed, paste('b'), paste('a')), { ...first, slug: 'mine', command: 'b' });
  });

  it('words the bounds of a limit without its stored unit', () => {
    const { errors } = readService({ ...blankForm(), slug: 'a', command: 'b', limitTexts: { timeoutMs: '9999999' } });
    assert.deepEqual(errors, { timeoutMs: 'This is too large.' });
  });

  it('puts each error at its field', () => {
    assert.deepEqual(wrongFields({}), []);
    assert.deepEqual(wrongFields({ slug: 'My DB', command: ' ' }), ['slug', 'command']);
    assert.deepEqual(
      wrongFields({
        env: [
          ['A', '1'],
          ['A', '2'],
        ],
      }),
      ['env'],
    );
    assert.deepEqual(wrongFields({ transport: 'http', url: 'example.com', authType: 'bearer' }), ['url', 'token']);
    assert.deepEqual(wrongFields({ limitTexts: { timeoutMs: 'soon', maxConcurrent: '0' } }), [
      'timeoutMs',
      'maxConcurrent',
    ]);
  });
});
