// The benchmark's MCP clients. They share the cores with what they measure, so they do less than an SDK client would.
import assert from 'node:assert/strict';
import { Client } from 'undici';
import { lineSplitter } from '../../../src/platform/lines';
import type { Program } from './processes';

export interface Session {
  /** Gives the result, and rejects on an error. */
  request(method: string, params?: any): Promise<any>;
  close(): Promise<unknown>;
}

const clientInfo = { name: 'bench', version: '1' };
const LEGACY = '2025-11-25';
const MODERN = '2026-07-28';
const MODERN_META = {
  'io.modelcontextprotocol/protocolVersion': MODERN,
  'io.modelcontextprotocol/clientCapabilities': {},
  'io.modelcontextprotocol/clientInfo': clientInfo,
};
const HANDSHAKE = { protocolVersion: LEGACY, capabilities: {}, clientInfo };
const INITIALIZED = { jsonrpc: '2.0', method: 'notifications/initialized' };

/** One keep-alive connection. */
export class Connection {
  private readonly client: Client;

  constructor(
    origin: string,
    readonly headers: Record<string, string> = {},
  ) {
    this.client = new Client(origin, { headersTimeout: 120_000 });
  }

  async send(method, path, message?, extraHeaders?) {
    const headers = {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...this.headers,
      ...extraHeaders,
    };
    const response = await this.client.request({ method, path, headers, body: message && JSON.stringify(message) });
    if (response.statusCode >= 300) {
      throw new Error(`${method} ${path}: ${response.statusCode} ${await response.body.text()}`);
    }
    return response;
  }

  /** The reply, whether it comes as JSON or as the last event of a stream. */
  async exchange(path, message, extraHeaders?) {
    const { headers, body } = await this.send('POST', path, message, extraHeaders);
    const text = await body.text();
    if (headers['mcp-session-id']) this.headers['mcp-session-id'] = String(headers['mcp-session-id']);
    const streamed = String(headers['content-type']).startsWith('text/event-stream');
    return text && JSON.parse(streamed ? text.slice(text.lastIndexOf('data: {') + 'data: '.length) : text);
  }

  close() {
    return this.client.destroy();
  }
}

/** Streamable HTTP. `abandon` leaves without ending the session, as several real clients do. */
export async function httpSession(origin: string, era: 'legacy' | 'modern', headers = {}) {
  const connection = new Connection(origin, { ...headers });
  let lastId = 0;
  const request = async (method, params: any = {}) => {
    const id = ++lastId;
    const reply =
      era === 'legacy'
        ? await connection.exchange('/mcp', { jsonrpc: '2.0', id, method, params })
        : await connection.exchange(
            '/mcp',
            { jsonrpc: '2.0', id, method, params: { ...params, _meta: MODERN_META } },
            { 'mcp-protocol-version': MODERN, 'mcp-method': method, 'mcp-name': params.name },
          );
    assert.equal(reply.id, id);
    return resultOf(reply);
  };
  if (era === 'modern') {
    await request('server/discover');
  } else {
    connection.headers['mcp-protocol-version'] = (await request('initialize', HANDSHAKE)).protocolVersion;
    await connection.exchange('/mcp', INITIALIZED);
  }
  const close = async () => {
    if (connection.headers['mcp-session-id']) await (await connection.send('DELETE', '/mcp')).body.dump();
    await connection.close();
  };
  return { request, close, abandon: () => connection.close() };
}

/** HTTP with a separate event stream, the only transport that mcp-hub serves. */
export async function sseSession(origin: string): Promise<Session> {
  const [events, posts] = [new Connection(origin), new Connection(origin)];
  const { body } = await events.send('GET', '/mcp');
  const replies = new Replies();
  const path = await new Promise<string>((resolve, reject) => {
    const onData = (data) => (data.startsWith('/') ? resolve(data) : replies.receive(data));
    body.on(
      'data',
      lineSplitter((line) => line.startsWith('data: ') && onData(line.slice(6)), assert.fail),
    );
    body.on('error', reject).on('close', () => replies.abort());
  });
  const send = async (message) => (await posts.send('POST', path, message)).body.dump();
  return replies.open(send, () => Promise.all([events.close(), posts.close()]));
}

export function stdioSession(program: Program): Promise<Session> {
  const replies = new Replies();
  program.child.stdout.on(
    'data',
    lineSplitter((line) => replies.receive(line), assert.fail),
  );
  void program.exited.then(() => replies.abort(program.stderr));
  const close = async () => {
    program.child.stdin.end();
    await program.exited;
  };
  return replies.open((message) => program.child.stdin.write(`${JSON.stringify(message)}\n`), close);
}

/** Pairs requests with replies that come another way. */
class Replies {
  private readonly waiting = new Map<number, (reply) => void>();
  private lastId = 0;

  async open(send: (message) => unknown, close: Session['close']): Promise<Session> {
    const request = async (method, params = {}) => {
      const id = ++this.lastId;
      const reply = new Promise((resolve) => this.waiting.set(id, resolve));
      await send({ jsonrpc: '2.0', id, method, params });
      return resultOf(await reply);
    };
    await request('initialize', HANDSHAKE);
    await send(INITIALIZED);
    return { request, close };
  }

  receive(json: string) {
    const message = JSON.parse(json);
    if (message.method) return;
    this.waiting.get(message.id)!(message);
    this.waiting.delete(message.id);
  }

  abort(detail = '') {
    for (const settle of this.waiting.values()) settle({ error: `The connection closed. ${detail}` });
  }
}

function resultOf({ result, error }: any) {
  if (error || result.isError) throw new Error(JSON.stringify(error ?? result));
  return result;
}
