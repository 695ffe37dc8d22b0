import assert from 'node:assert/strict';
import fc from 'fast-check';
import { mayHoldLongInteger } from '../../src/platform/long-integers';
import { openSession, restCall, rpc } from '../support/agents';
import { cleanUp, startHub } from '../support/hub';
import { Journal, mockStdio } from '../support/mock';
import { holds } from '../support/property';

/** Answers a call with the very text of its arguments, which no mock that parses them could. */
const MIRROR = String.raw`
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method } = JSON.parse(line);
  const result = {
    initialize: '{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"m","version":"1"}}',
    'tools/list': '{"tools":[{"name":"mirror","inputSchema":{"type":"object"}}]}',
    'tools/call': '{"content":[],"structuredContent":' + /"arguments":({.*?})/.exec(line)?.[1] + '}',
  }[method];
  if (result) console.log('{"jsonrpc":"2.0","id":' + id + ',"result":' + result + '}');
});`;

describe('JSON as other languages write it', () => {
  afterEach(cleanUp);

  it('keeps the digits of a 64-bit integer both ways, where Node can', async () => {
    const hub = await startHub();
    await hub.call('service.add', { slug: 'raw', connection: { ...mockStdio(), args: ['-e', MIRROR] } });
    const agent = await hub.addAgent();
    const input = '{"id":1234567890123456789,"ids":[1,-9223372036854775807],"text":"1234567890123456789"}';
    const expected = 'rawJSON' in JSON ? input : JSON.stringify(JSON.parse(input));
    const { post } = await openSession(hub, agent);
    const overMcp = await post(
      `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"raw__mirror","arguments":${input}}}`,
    );
    const overRest = await restCall(hub, agent, `{"tool":"raw.mirror","params":${input}}`);
    for (const { text } of [overMcp, overRest]) assert.ok(text.includes(expected), text);
  });

  it('is searched for such integers wherever they stand', () => {
    const numbers = fc.array(
      fc.oneof(fc.integer(), fc.bigInt({ min: -(10n ** 17n), max: 10n ** 17n }), fc.constant('0.12345678901234567')),
    );
    return holds(
      fc.property(numbers, fc.constantFrom(',', ', ', ',\n'), (items, comma) => {
        assert.equal(
          mayHoldLongInteger(`[${items.join(comma)}]`),
          items.some((item) => /^-?\d{16,}$/.test(String(item))),
        );
      }),
    );
  });

  it('may have null for no params', async () => {
    const hub = await startHub();
    const { post } = await openSession(hub, await hub.addAgent());
    assert.deepEqual((await post({ ...rpc('tools/list'), params: null })).json.result, { tools: [] });
  });
});

describe('a mistaken request', () => {
  afterEach(cleanUp);

  it('is refused under its own id', async () => {
    const hub = await startHub();
    const { post } = await openSession(hub, await hub.addAgent());
    const { id, error } = (await post(rpc('tools/list', [], 'mine'))).json;
    assert.deepEqual([id, error.code], ['mine', -32600]);
  });

  it('does not run a tool without the arguments that REST got under the wrong name', async () => {
    const hub = await startHub();
    const journal = new Journal();
    await hub.addMock('mock', { journal });
    const { status, json } = await restCall(hub, await hub.addAgent(), {
      tool: 'mock.echo',
      arguments: { text: 'hi' },
    });
    assert.deepEqual([status, journal.calls()], [400, []]);
    assert.match(json.error, /"params"/);
  });
});
