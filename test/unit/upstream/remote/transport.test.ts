import assert from 'node:assert/strict';
import { Readable } from 'node:stream';
import fc from 'fast-check';
import { LIMITS } from '../../../../src/model/limits';
import { dataOf, readEvents } from '../../../../src/upstream/remote/bodies';
import { eventually } from '../../../support/eventually';
import { sendJson, startServer } from '../../../support/http-server';
import { startMockRemote } from '../../../support/mock';
import { holds } from '../../../support/property';
import { openRemotes, remoteTarget } from '../../../support/remotes';

const PING = { jsonrpc: '2.0', id: 1, method: 'ping' } as const;
const PONG = { jsonrpc: '2.0', id: 1, result: {} };
const EVENT_STREAM = { 'content-type': 'text/event-stream' };

describe('a remote transport', () => {
  let hub, servers;
  const track = async (starting) => {
    const server = await starting;
    servers.push(server);
    return server;
  };
  const serve = (handler) => track(startServer(handler));
  const pong = () => serve((_request, response) => sendJson(response, 200, PONG));

  /** Sends one request, and gives the first message that comes back. */
  async function ping(fields) {
    const transport = await hub.remotes.transport(remoteTarget(fields), fields.transport ?? 'http');
    await transport.start();
    return new Promise((resolve, reject) => {
      Object.assign(transport, { onmessage: resolve, onerror: reject });
      transport.send(PING).catch(reject);
    });
  }

  beforeEach(() => {
    hub = openRemotes();
    servers = [];
  });

  afterEach(() => Promise.all([hub, ...servers].map((part) => part.close())));

  for (const options of [{}, { json: true }, { era: 'modern' }, { transport: 'sse' }]) {
    it(`carries calls and their credentials to a server with ${JSON.stringify(options)}`, async () => {
      const mock = await track(
        startMockRemote({ ...options, requireHeaders: { authorization: 'Bearer abc', 'x-key': 'k' } }),
      );
      const target = remoteTarget({
        ...mock.connection,
        headers: { 'X-Key': 'k' },
        auth: { type: 'bearer', token: 'abc' },
      });
      const client = await hub.connect(target, options.transport ? 'legacy' : 'auto');
      const text = 'é😀\n\n'.repeat(100_000);
      assert.deepEqual((await client.callTool({ name: 'echo', arguments: { text } })).content, [
        { type: 'text', text },
      ]);
      if (options.json) return;
      let reports = 0;
      await client.callTool(
        { name: 'sleep', arguments: { ms: 200, progressEveryMs: 20 } },
        { onprogress: () => reports++ },
      );
      assert.ok(reports > 0);
    });
  }

  it('sends headers as users paste them, and the user in a URL as Basic', async () => {
    const { origin, requests } = await pong();
    await ping({
      url: ` ${origin} `,
      headers: { 'X-Key': ' abc\n', 'X-Empty': '', Connection: 'close', 'Content-Length': '1' },
    });
    await ping({ url: origin, auth: { type: 'bearer', token: 'Bearer abc\n' } });
    await ping({ url: origin.replace('//', '//me:p%40ss@') });
    const [first, second, third] = requests.map(({ headers }) => headers);
    assert.deepEqual([first['x-key'], first['x-empty']], ['abc', undefined]);
    assert.deepEqual([second.authorization, third.authorization], ['Bearer abc', `Basic ${btoa('me:p@ss')}`]);
  });

  it('names what is wrong with a URL, a header or a connection, and never the value', async () => {
    const closed = await pong();
    await closed.close();
    await assert.rejects(ping({ url: 'example/mcp' }), { code: 'invalid', message: /URL of remote/ });
    await assert.rejects(ping({ url: closed.origin, headers: { 'X-Key': 'a\r\nb' } }), /header "x-key" of remote/);
    for (const transport of ['http', 'sse']) {
      await assert.rejects(ping({ transport, url: `${closed.origin}/?key=canary` }), (error: any) => {
        assert.deepEqual([error.code, error.cause.code], ['upstream', 'ECONNREFUSED']);
        return !error.message.includes('canary');
      });
    }
  });

  it('takes a refused key for a wrong key, not for a need to sign in', async () => {
    const { origin } = await serve((_request, response) => response.writeHead(401).end());
    for (const fields of [{ headers: { 'X-Api-Key': 'abc' } }, { auth: { type: 'bearer', token: 'abc' } }]) {
      await assert.rejects(ping({ url: origin, ...fields }), { code: 'upstream', message: /refused its credentials/ });
    }
  });

  it('follows a redirect within the origin, but not for ever', async () => {
    const { origin, requests } = await serve(({ url }, response) =>
      url === '/mcp/'
        ? sendJson(response, 200, PONG)
        : response.writeHead(307, { location: url === '/mcp' ? '/mcp/' : url }).end(),
    );
    assert.deepEqual(await ping({ url: `${origin}/mcp`, headers: { 'X-Key': 'abc' } }), PONG);
    assert.equal(requests[1].headers['x-key'], 'abc');
    await assert.rejects(ping({ url: `${origin}/loop` }), /redirects to/);
  });

  it('sends nothing to another origin that it is redirected to', async () => {
    const other = await pong();
    const { origin } = await serve(({ url }, response) =>
      response.writeHead(Number(url.slice(1)), { location: other.origin }).end(),
    );
    for (const status of [301, 302, 303, 307, 308]) {
      for (const transport of ['http', 'sse']) {
        const attempt = ping({ transport, url: `${origin}/${status}`, headers: { 'X-Key': 'abc' } });
        await assert.rejects(attempt, { message: new RegExp(`redirects to ${other.origin}`) });
      }
      assert.equal((await (await hub.remotes.fetchFor({}))(`${origin}/${status}`)).status, status);
    }
    assert.equal(other.requests.length, 0);
  });

  it('delivers an answer on a stream that the server leaves open, and then closes it', async () => {
    let closed = false;
    const { origin } = await serve((_request, response) => {
      response.on('close', () => (closed = true));
      response
        .writeHead(200, EVENT_STREAM)
        .write(`: hello\r\n\r\nevent: message\r\ndata: ${JSON.stringify(PONG)}\r\n\r\n`);
    });
    assert.deepEqual(await ping({ url: origin }), PONG);
    await eventually(() => assert.ok(closed));
  });

  for (const [type, opening, closing] of [
    ['application/json', '', ''],
    ['text/event-stream', 'data: ', '\n\n'],
  ]) {
    it(`refuses an endless or too deeply nested message in ${type}`, async () => {
      const { origin } = await serve(({ url }, response) => {
        response.writeHead(200, { 'content-type': type }).write(opening);
        if (url === '/deep') {
          return response.end('['.repeat(LIMITS.nesting + 1) + ']'.repeat(LIMITS.nesting + 1) + closing);
        }
        const chunk = Buffer.alloc(2 ** 20, 'x');
        const endless = new Readable({ read: () => endless.push(chunk) });
        return endless.pipe(response);
      });
      await assert.rejects(ping({ url: `${origin}/endless` }), /over the limit of 64 MiB/);
      await assert.rejects(ping({ url: `${origin}/deep` }), /nests deeper than 256/);
    });
  }
});

describe('reading an event stream', () => {
  it('lets other work have its turn between the bursts of a flood', async () => {
    const burst = Buffer.from('data: {}\n\n'.repeat(100));
    const order: string[] = [];
    for await (const _run of readEvents(Readable.from([burst, burst]))) {
      order.push('burst');
      setImmediate(() => order.push('other'));
    }
    assert.deepEqual(order.slice(0, 3), ['burst', 'other', 'burst']);
  });

  it('gives the same events wherever the chunks are cut, and limits each event rather than the stream', () => {
    const data = fc.array(fc.string({ unit: fc.constantFrom('a', ':', 'é', '😀', '{'), minLength: 1, maxLength: 8 }), {
      maxLength: 30,
    });
    const sizes = fc.infiniteStream(fc.integer({ min: 1, max: 9 }));
    return holds(
      fc.asyncProperty(data, fc.constantFrom('\n', '\r\n', '\r'), sizes, async (events, eol, chunkSizes) => {
        const bytes = Buffer.from(events.map((event) => `id: 1${eol}data: ${event}${eol}${eol}`).join(''));
        const chunks: Buffer[] = [];
        for (let start = 0; start < bytes.length; start += chunks.at(-1)!.length) {
          chunks.push(bytes.subarray(start, start + chunkSizes.next().value));
        }
        const runs: string[] = [];
        for await (const run of readEvents(Readable.from(chunks), 64)) runs.push(run);
        assert.deepEqual(runs.flatMap(dataOf), events);
      }),
    );
  });
});
