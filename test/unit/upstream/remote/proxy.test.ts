import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { proxyFor } from '../../../../src/upstream/remote/proxy';
import { startServer } from '../../../support/http-server';
import { openRemotes } from '../../../support/remotes';
import { scratchFolder } from '../../../support/scratch-home';

describe('choosing a proxy', () => {
  const chosen = (url, variables, editor?) => proxyFor(new URL(url), variables, editor)?.host;

  it("goes by the URL's scheme, and prefers the editor's setting", () => {
    const variables = { HTTPS_PROXY: 'secure:1', http_proxy: 'http://plain:2' };
    assert.equal(chosen('https://a.example', variables), 'secure:1');
    assert.equal(chosen('http://a.example', variables), 'plain:2');
    assert.equal(chosen('http://a.example', { HTTPS_PROXY: 'secure:1' }), undefined);
    assert.equal(chosen('https://a.example', { ALL_PROXY: 'socks5h://all:3' }), 'all:3');
    assert.equal(chosen('https://a.example', variables, { url: 'http://editor:4', bypass: [] }), 'editor:4');
    assert.equal(chosen('https://a.example', variables, { url: 'http://editor:4', bypass: ['a.example'] }), undefined);
  });

  it('never proxies loopback', () => {
    for (const host of [
      'localhost',
      'app.localhost',
      '127.0.0.1',
      '127.9.9.9',
      '[::1]',
      '0.0.0.0',
      '[::ffff:127.0.0.1]',
    ]) {
      assert.equal(chosen(`http://${host}:3000`, { HTTP_PROXY: 'proxy:1' }), undefined, host);
    }
    assert.equal(chosen('http://localhost.example', { HTTP_PROXY: 'proxy:1' }), 'proxy:1');
  });

  it('honours NO_PROXY by domain, port, address and range', () => {
    const variables = {
      HTTPS_PROXY: 'proxy:1',
      NO_PROXY: 'Corp.example, .b.example,*.c.example,d.example:8443,10.0.0.0/8,fd00::1,,x/99',
    };
    for (const host of [
      'corp.example',
      'a.corp.example',
      'a.b.example',
      'a.c.example',
      'd.example:8443',
      '10.1.2.3',
      '[fd00::1]',
    ]) {
      assert.equal(chosen(`https://${host}`, variables), undefined, host);
    }
    for (const host of ['notcorp.example', 'd.example', '11.1.2.3']) {
      assert.equal(chosen(`https://${host}`, variables), 'proxy:1', host);
    }
    assert.equal(chosen('https://a.example', { ...variables, NO_PROXY: '*' }), undefined);
  });

  it('refuses a setting that is no proxy address, without showing its password', () => {
    assert.throws(
      () => chosen('https://a.example', { HTTPS_PROXY: 'ftp://me:canary@proxy' }),
      (error: any) => /HTTPS_PROXY/.test(error.message) && !/canary/.test(error.message),
    );
  });
});

describe('proxies and certificates', () => {
  let hub, secure, proxy, certificate, tunnels;
  const get = async (url, variables) => (await (await hub.remotes.fetchFor(variables))(url)).text();

  before(async () => {
    const folder = scratchFolder('tls');
    const key = join(folder, 'key.pem');
    certificate = join(folder, 'certificate.pem');
    const request =
      'req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=DNS:service.invalid,IP:127.0.0.1';
    execFileSync('openssl', [...request.split(' '), '-keyout', key, '-out', certificate], { stdio: 'ignore' });
    const tls = createTlsServer({ key: readFileSync(key), cert: readFileSync(certificate) });
    secure = await startServer((_request, response) => response.end('secure'), tls);

    // Whatever it is asked for, this proxy leads to the server above.
    const tunnelling = createServer().on('connect', ({ url, headers }, socket) => {
      tunnels.push([url, headers['proxy-authorization']]);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(socket, connect(secure.port, '127.0.0.1'), socket, () => {});
    });
    proxy = await startServer(({ url }, response) => response.end(`proxied ${url}`), tunnelling);
  });

  beforeEach(() => {
    hub = openRemotes();
    tunnels = [];
  });
  afterEach(() => hub.close());
  after(() => Promise.all([secure.close(), proxy.close()]));

  it("trusts a private authority only for a caller that names it, whatever the host's own variables say", async () => {
    const url = `https://127.0.0.1:${secure.port}`;
    assert.equal(await get(url, { NODE_EXTRA_CA_CERTS: certificate }), 'secure');
    process.env.NODE_TLS_REJECT_UNAUTHORIZED = '0';
    try {
      await assert.rejects(
        get(url, { NODE_EXTRA_CA_CERTS: `${certificate}.missing` }),
        /self-signed.*NODE_EXTRA_CA_CERTS/,
      );
    } finally {
      delete process.env.NODE_TLS_REJECT_UNAUTHORIZED;
    }
  });

  it("tunnels HTTPS through the caller's proxy, with its password, and still checks the certificate", async () => {
    const HTTPS_PROXY = proxy.origin.replace('//', '//me:p%40ss@');
    assert.equal(await get('https://service.invalid/', { HTTPS_PROXY, NODE_EXTRA_CA_CERTS: certificate }), 'secure');
    assert.deepEqual(tunnels, [['service.invalid:443', `Basic ${btoa('me:p@ss')}`]]);
    await assert.rejects(get('https://service.invalid/', { HTTPS_PROXY }), /through the proxy 127.0.0.1.*self-signed/);
  });

  it("sends plain HTTP to the proxy, and follows a change of the editor's setting", async () => {
    const other = await startServer((_request, response) => response.end('other proxy'));
    const fetch = await hub.remotes.fetchFor({ HTTP_PROXY: other.origin });
    assert.equal(await (await fetch('http://service.invalid/mcp')).text(), 'other proxy');
    hub.remotes.proxy = { url: proxy.origin, bypass: [] };
    assert.equal(await (await fetch('http://service.invalid/mcp')).text(), 'proxied http://service.invalid/mcp');
    assert.equal(await (await fetch(`${other.origin}/direct`)).text(), 'other proxy');
    await other.close();
  });
});
