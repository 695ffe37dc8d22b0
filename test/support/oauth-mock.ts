import { createHash, randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { sendJson, startServer } from './http-server';

/**
 * A protected MCP service and its authorization server, on two origins. Refresh tokens rotate, and using one twice
 * ends the whole grant, as strict servers do. Every refusal quotes the credential that it was sent.
 */
export async function startOAuthMock(metadataOverrides = {}) {
  const clients = new Map<string, { secret?: string }>([['configured', { secret: 'configured-secret' }]]);
  const codes = new Map<string, URLSearchParams>();
  const accessTokens = new Map<string, string[]>();
  const refreshTokens = new Map<string, string[]>();

  const state = {
    expiresIn: 3600,
    /** The scope that tool calls need. */
    neededScope: 'read',
    /** The status with which the token endpoint fails, if it does. */
    outage: 0,
    refusesEveryToken: false,
    /** The token endpoint answers once this settles. */
    gate: Promise.resolve(),
    /** The authorization server that the service names, if not its own. */
    namedServer: '',
    tokenRequests: [] as URLSearchParams[],
    issued: [] as string[],
    handshakes: 0,
    toolCalls: 0,
  };

  function issue(scopes: string[], refreshable: boolean) {
    const [access, refresh] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`];
    accessTokens.set(access, scopes);
    refreshTokens.set(refresh, scopes);
    state.issued.push(access, refresh);
    return {
      access_token: access,
      token_type: 'Bearer',
      expires_in: state.expiresIn,
      ...(refreshable && { refresh_token: refresh }),
    };
  }

  function grantFor(form: URLSearchParams, authorization = '') {
    const [id, secret] = authorization ? atob(authorization.slice(6)).split(':') : [form.get('client_id')];
    if (!clients.has(id!) || clients.get(id!)!.secret !== secret) return { error: 'invalid_client' };
    if (form.get('resource') !== url) return { error: 'invalid_target' };
    if (form.get('grant_type') === 'client_credentials') return issue(form.get('scope')?.split(' ') ?? [], false);
    if (form.get('grant_type') === 'refresh_token') {
      const scopes = refreshTokens.get(form.get('refresh_token')!);
      if (!scopes) accessTokens.clear();
      refreshTokens.clear();
      return scopes ? issue(scopes, true) : { error: 'invalid_grant' };
    }
    const asked = codes.get(form.get('code')!);
    codes.delete(form.get('code')!);
    const challenge = createHash('sha256').update(form.get('code_verifier')!).digest('base64url');
    const matches =
      asked?.get('code_challenge') === challenge && asked.get('redirect_uri') === form.get('redirect_uri');
    return matches ? issue(asked.get('scope')?.split(' ') ?? [], true) : { error: 'invalid_grant' };
  }

  const authority = await startServer(async (request, response) => {
    const body = await text(request);
    const { origin } = authority;
    if (request.url === '/.well-known/oauth-authorization-server') {
      return sendJson(response, 200, {
        issuer: origin,
        authorization_endpoint: `${origin}/authorize`,
        token_endpoint: `${origin}/token`,
        registration_endpoint: `${origin}/register`,
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
        ...metadataOverrides,
      });
    }
    if (request.url === '/register') {
      const id = randomUUID();
      clients.set(id, {});
      return sendJson(response, 201, { ...JSON.parse(body), client_id: id });
    }
    if (request.url !== '/token') return sendJson(response, 404, {});
    const form = new URLSearchParams(body);
    state.tokenRequests.push(form);
    await state.gate;
    const quoted = `You sent ${request.headers.authorization} and ${body}`;
    if (state.outage) return void response.writeHead(state.outage).end(quoted);
    const grant = grantFor(form, request.headers.authorization);
    sendJson(
      response,
      'error' in grant ? 400 : 200,
      'error' in grant ? { ...grant, error_description: quoted } : grant,
    );
  });

  const service = await startServer(async (request, response) => {
    if (request.url === '/metadata') {
      const servers = [state.namedServer || authority.origin];
      return sendJson(response, 200, { resource: url, authorization_servers: servers, scopes_supported: ['read'] });
    }
    const { authorization = '' } = request.headers;
    const refuse = (status, challenge) => {
      response.setHeader('www-authenticate', `Bearer ${challenge}, resource_metadata="${service.origin}/metadata"`);
      sendJson(response, status, { refused: authorization });
    };
    const scopes = accessTokens.get(authorization.slice(7));
    if (!scopes || state.refusesEveryToken) return refuse(401, `error_description="${authorization}"`);
    if (request.method !== 'POST') return void response.writeHead(405).end();

    const { id, method, params } = JSON.parse(await text(request));
    if (id === undefined) return void response.writeHead(202).end();
    const answer = (reply) => sendJson(response, 200, { jsonrpc: '2.0', id, ...reply });
    if (method === 'initialize') {
      state.handshakes++;
      const serverInfo = { name: 'protected', version: '1' };
      return answer({ result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo } });
    }
    if (method === 'tools/list') {
      return answer({
        result: { tools: ['work', 'crash', 'complain'].map((name) => ({ name, inputSchema: { type: 'object' } })) },
      });
    }
    if (method !== 'tools/call') return answer({ error: { code: -32601, message: 'No such method' } });
    if (!scopes.includes(state.neededScope)) {
      return refuse(403, `error="insufficient_scope", scope="${state.neededScope}"`);
    }
    state.toolCalls++;
    if (params.name === 'crash') return sendJson(response, 500, { crashedOn: authorization });
    if (params.name === 'complain') {
      return answer({ error: { code: -32000, message: `Bad ${authorization}`, data: { authorization } } });
    }
    answer({ result: { content: [{ type: 'text', text: 'done' }] } });
  });
  const url = `${service.origin}/mcp`;

  return Object.assign(state, {
    url,
    service,
    authority,
    refreshes: () => state.tokenRequests.filter((form) => form.get('grant_type') === 'refresh_token').length,
    revokeAccessTokens: () => accessTokens.clear(),
    revokeRefreshTokens: () => refreshTokens.clear(),
    /** What a user's consent does: gives the address that the browser is sent back to. */
    consent(authorizationUrl) {
      const asked = new URL(authorizationUrl).searchParams;
      const callback = new URL(asked.get('redirect_uri')!);
      const code = randomUUID();
      codes.set(code, asked);
      callback.searchParams.set('code', code);
      callback.searchParams.set('state', asked.get('state')!);
      return callback;
    },
    close: () => Promise.all([service.close(), authority.close()]),
  });
}
