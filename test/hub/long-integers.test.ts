import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { Duplex, PassThrough } from 'node:stream';
import { text as readText } from 'node:stream/consumers';
import { MASK } from '../../src/model/control/credentials';
import { initialize, openSession, restCall, send } from '../support/agents';
import { startServer } from '../support/http-server';
import { afterTest, cleanUp, startHub } from '../support/hub';
import { mockStdio } from '../support/mock';

const INPUT = '{"id":1234567890123456789,"ids":[1,-9223372036854775807],"text":"1234567890123456789"}';
const AS_TEXT = { id: '1234567890123456789', ids: [1, '-9223372036854775807'], text: '1234567890123456789' };

/** Answers a call with the very text of its arguments, which no mock that parses them could. */
function mirror(line: string) {
  const { id, method, params } = JSON.parse(line);
  const input = /"arguments":({.*?})/.exec(line)?.[1];
  const schema =
    '{"type":"object","properties":{"id":{"type":"integer","maximum":9223372036854775807},"ids":{"uniqueItems":true}}}';
  const capabilities = '{"tools":{},"experimental":{"limits":{"bytes":9223372036854775807}}}';
  const outcome = {
    initialize: `"result":{"protocolVersion":"2025-11-25","capabilities":${capabilities},"serverInfo":{"name":"m","version":"1"}}`,
    'tools/list': `"result":{"tools":[{"name":"mirror","inputSchema":${schema}},{"name":"fail","inputSchema":${schema}}]}`,
    'tools/call':
      params?.name === 'fail'
        ? `"error":{"code":-1,"message":"No","data":${input}}`
        : `"result":{"content":[],"structuredContent":${input}}`,
  }[method as string];
  const unknown = '"error":{"code":-32601,"message":"Method not found"}';
  return id === undefined ? '' : `{"jsonrpc":"2.0","id":${JSON.stringify(id)},${outcome ?? unknown}}`;
}

async function remoteMirror(answers: 'as JSON' | 'in a stream' | 'after a byte order mark' | 'over SSE') {
  let events: ServerResponse;
  const stream = (response: ServerResponse) => response.writeHead(200, { 'content-type': 'text/event-stream' });
  const server = await startServer(async (request, response) => {
    if (request.method === 'GET' && answers === 'over SSE') {
      return (events = stream(response)).write('event: endpoint\ndata: /?session=a:12345678901234567890\n\n');
    }
    if (answers === 'over SSE' && request.url !== '/?session=a:12345678901234567890') {
      return response.writeHead(404).end();
    }
    if (request.method !== 'POST') return response.writeHead(405).end();
    const answer = mirror(await readText(request));
    if (answer && answers === 'over SSE') events.write(`data: ${answer}\n\n`);
    if (!answer || answers === 'over SSE') return response.writeHead(202).end();
    if (answers === 'as JSON') return response.writeHead(200, { 'content-type': 'application/json' }).end(answer);
    const news = '{"jsonrpc":"2.0","method":"notifications/news"}';
    if (answers === 'after a byte order mark') {
      return stream(response).end(`\uFEFFdata:${answer.replaceAll(',"', '\r\ndata:,"')}\r\n\r\ndata: ${news}\r\n\r\n`);
    }
    return stream(response).end(`: a lone "\ndata: ${news}\n\nid: 12345678901234567890\ndata: ${answer}\n\n`);
  });
  afterTest(() => server.close());
  return { transport: answers === 'over SSE' ? 'sse' : 'http', url: server.origin };
}

/** Reports progress and asks a question, then gives the very text of the answer as the call's result. */
function inquirer(line: string) {
  const { id, method } = JSON.parse(line);
  if (method === 'tools/call') {
    const progress = `{"progressToken":${id},"progress":1,"total":18446744073709551615}`;
    const schema = '{"type":"object","properties":{"id":{"type":"integer","default":1234567890123456789}}}';
    return `{"jsonrpc":"2.0","method":"notifications/progress","params":${progress}}
      {"jsonrpc":"2.0","id":"q${id}","method":"elicitation/create","params":{"message":"?","requestedSchema":${schema}}}`;
  }
  if (method) return mirror(line);
  return `{"jsonrpc":"2.0","id":${id.slice(1)},"result":{"content":[],"structuredContent":${/"content":({.*?})/.exec(line)?.[1]}}}`;
}

async function processOf(answer: typeof mirror) {
  const serve = `${String(mirror)};require('readline').createInterface(process.stdin).on('line', (line) => console.log((${String(answer)})(line)))`;
  // The template syntax of arguments would take the function's own placeholders for variables.
  return { ...mockStdio(), args: ['-e', `eval(atob('${btoa(serve)}'))`] };
}

const SERVICES = {
  'a process': () => processOf(mirror),
  'a server that answers as JSON': () => remoteMirror('as JSON'),
  'a server that answers in a stream': () => remoteMirror('in a stream'),
  'a server that answers in many lines, after a byte order mark': () => remoteMirror('after a byte order mark'),
  'an SSE server': () => remoteMirror('over SSE'),
};

async function setUp(connection: Promise<any>, policy?: object) {
  const hub = await startHub();
  await hub.call('service.add', { slug: 'raw', connection: await connection });
  const agent = await hub.addAgent('tester', policy);
  return { hub, agent, ...(await openSession(hub, agent)) };
}

const call = (name: string, { input = INPUT, id = '1', meta = '{}' } = {}) =>
  `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"${name}","arguments":${input},"_meta":${meta}}}`;

function callModern(hub, { token }, { capabilities = '{}', more = '' } = {}) {
  const prefix = 'io.modelcontextprotocol';
  const meta = `{"progressToken":9007199254740993,"${prefix}/protocolVersion":"2026-07-28","${prefix}/clientCapabilities":${capabilities}}`;
  const headers = { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': 'raw__mirror' };
  return send(hub, '/mcp', { token, headers, body: call('raw__mirror', { meta: meta + more }) });
}

const assertExact = ({ text }: { text: string }) => assert.ok(text.includes(INPUT), text);

describe('a 64-bit integer', () => {
  afterEach(cleanUp);

  for (const [service, connect] of Object.entries(SERVICES)) {
    it(`keeps its digits to ${service} and back, in a result and in an error`, async () => {
      const { post } = await setUp(connect());
      assertExact(await post(call('raw__mirror')));
      assertExact(await post(call('raw__fail')));
    });
  }

  it('keeps them for a modern agent, over REST, through call_tool and as the id of a request', async () => {
    const { hub, agent, post } = await setUp(SERVICES['a process'](), { mode: 'search' });
    assertExact(await callModern(hub, agent));
    assertExact(await restCall(hub, agent, `{"tool":"raw.mirror","params":${INPUT}}`));
    assertExact(await post(call('call_tool', { input: `{"name":"raw__mirror","arguments":${INPUT}}` })));
    assert.match((await post(call('raw__mirror', { id: '9007199254740993' }))).text, /"id":9007199254740993,/);
  });

  it('keeps them in a question and its answer, and does not make progress go missing', async () => {
    const { hub, agent } = await setUp(processOf(inquirer));
    const capabilities = '{"elicitation":{}}';
    const { text } = await callModern(hub, agent, { capabilities });
    assert.match(text, /"default":1234567890123456789}/);
    assert.match(text, /"total":18446744073709552000,"progressToken":9007199254740993}/);
    const more = `,${/"requestState":".*?"/.exec(text)?.[0]},"inputResponses":{"answer":{"action":"accept","content":${INPUT}}}`;
    assertExact(await callModern(hub, agent, { capabilities, more }));
  });

  it('is told from its neighbour by call_tool, which still refuses other mistakes', async () => {
    const { post } = await setUp(SERVICES['a process'](), { mode: 'search' });
    const through = (input: string) =>
      post(call('call_tool', { input: `{"name":"raw__mirror","arguments":${input}}` }));
    const neighbours = '{"ids":[1234567890123456789,1234567890123456790]}';
    assert.ok((await through(neighbours)).text.includes(neighbours));
    assert.match((await through('{"ids":[1,1]}')).text, /do not fit/);
  });

  it("keeps them on a bridge's socket", async () => {
    const { hub, agent } = await setUp(SERVICES['a process']());
    const [toHub, fromHub] = [new PassThrough(), new PassThrough()];
    const socket = Duplex.from({ readable: toHub, writable: fromHub }).on('error', () => {});
    hub.hub.serveBridge(socket, { agent: agent.id, session: crypto.randomUUID(), variables: {} } as any);
    const lines = createInterface(fromHub.on('error', () => {})).on('error', () => {});
    const ask = async (line: string) => {
      toHub.write(`${line}\n`);
      return { text: (await once(lines, 'line'))[0] };
    };
    await ask(JSON.stringify(initialize()));
    assertExact(await ask(call('raw__mirror')));
  });

  it('is shown to the user by its digits, in an approval, the traffic and the audit log', async () => {
    const { hub, post } = await setUp(SERVICES['a process'](), { ask: ['*'] });
    await hub.call('settings.update', { auditPayloads: true });
    await hub.call('approval.watch', {});
    const asked = once(hub.events, 'approvalAsked');
    const answered = post(call('raw__mirror'));
    const [approval] = await asked;
    assert.deepEqual(approval.arguments, AS_TEXT);
    await hub.call('approval.answer', { id: approval.id, answer: 'once' });
    await answered;

    const [record] = await hub.audited();
    assert.deepEqual([record.arguments, record.result.structuredContent], [AS_TEXT, AS_TEXT]);
    const traffic = (await hub.call('traffic.recent', {})).filter(({ method }) => method === 'tools/call');
    assert.equal(traffic.length, 4);
    traffic.forEach(assertExact);
  });

  it('is not taken for a name, a method or the id of a REST call', async () => {
    const { hub, agent, post } = await setUp(SERVICES['a process']());
    const { json } = await post(call('').replace('"name":""', '"name":1234567890123456789'));
    assert.equal(json.error.message, '"name" must be a string.');
    assert.equal((await post('{"jsonrpc":"2.0","id":1,"method":1234567890123456789}')).json.error.code, -32600);
    assert.equal((await restCall(hub, agent, '{"tool":"raw.mirror","callId":1234567890123456789}')).status, 400);
  });

  it('is masked like any text if it is a secret', async () => {
    const env = { API_KEY: '1234567890123456789' };
    const { post } = await setUp(SERVICES['a process']().then((connection) => ({ ...connection, env })));
    assert.equal((await post(call('raw__fail'))).json.error.data.id, MASK);
  });

  it('leaves nothing of how it is carried in the state folder', async () => {
    const { hub, agent } = await setUp(SERVICES['a process']());
    await callModern(hub, agent, { capabilities: '{"sampling":{"limit":1234567890123456789}}' });
    const opening = JSON.stringify(initialize()).replace('"raw"', '1234567890123456789');
    await send(hub, '/mcp', { token: agent.token, body: opening });
    await hub.close();
    const files = readdirSync(hub.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8')).join('\n');
    assert.match(stored, /"bytes":9223372036854776000/);
    assert.equal(/.{40}integer\w{32}/.exec(stored)?.[0], undefined);
  });

  it("stays a number in a tool's schema", async () => {
    const { hub } = await setUp(SERVICES['a process']());
    const { tools } = await hub.call('tool.offer', {});
    assert.deepEqual((tools[0].inputSchema.properties as any).id, { type: 'integer', maximum: 2 ** 63 });
  });
});
