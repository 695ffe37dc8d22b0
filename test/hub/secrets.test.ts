import assert from 'node:assert/strict';
import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join, sep } from 'node:path';
import { text } from 'node:stream/consumers';
import { controlEvents } from '../../src/model/control/contract';
import { answer } from '../fixtures/servers/gossip.cjs';
import { restCall, restList } from '../support/agents';
import { eventually } from '../support/eventually';
import { sendJson, startServer } from '../support/http-server';
import { afterTest, cleanUp, folder, startHub } from '../support/hub';
import { scratchFolder } from '../support/scratch-home';

const GOSSIP = join(__dirname, '../fixtures/servers/gossip.cjs');
/** Each planted secret has this in it, and is otherwise named for its place. */
const CANARY = 'c4n4ry7x';

const stdioEntry = (mode = 'talk') => ({
  command: process.execPath,
  args: [GOSSIP, '--token', `flag-${CANARY}`, `--api-key=joined-${CANARY}`, `postgres://me:dsn-${CANARY}@db/main`],
  env: { GOSSIP: mode, PLANTED_TOKEN: `env"\\-${CANARY}`, PLANTED_JSON: `{"password": "json-${CANARY}"}` },
});

const remoteEntry = (origin, mode = 'talk') => ({
  url: `${origin}/${mode}/p4th9${CANARY}Zq81/mcp?api_key=query-${CANARY}`,
  headers: { Authorization: `Bearer bearer-${CANARY}`, 'X-Custom': `header-${CANARY}` },
});

describe('a planted secret', () => {
  let hub, origin, outputs: [source: string, output: unknown][];

  /** Makes a control call, and keeps whatever comes of it. */
  async function observe(method, input = {}) {
    const output = await hub.call(method, input).catch((error) => ({ failure: error.message, data: error.data }));
    outputs.push([`${method} ${JSON.stringify(input).slice(0, 40)}`, output]);
    return output;
  }

  const add = (slug, connection) => observe('service.add', { slug, connection });

  function entries() {
    const modes = ['talk', 'crash'];
    return Object.fromEntries([
      ...modes.map((mode) => [`local-${mode}`, stdioEntry(mode)]),
      ...modes.map((mode) => [`remote-${mode}`, remoteEntry(origin, mode)]),
    ]);
  }

  const asConnection = (entry) => ({ transport: entry.url ? 'http' : 'stdio', ...entry });

  /** Uses every service in every way, and reads everything that the hub will show. */
  async function useEverything() {
    const agent = await hub.addAgent(`agent-${outputs.length}`);
    const services = await observe('service.list');
    assert.ok(services.length > 0);
    for (const { id, slug, connection } of services) {
      await observe('service.catalog', { service: slug, connect: true });
      await observe('service.probe', { id, draft: { slug, connection } });
      // A result is the service's own business, and arrives whole. It shows that the real values got there.
      const told = await restCall(hub, agent, { tool: `${slug}.tell` });
      if (slug.endsWith('crash')) outputs.push([`REST ${slug}.tell`, told]);
      else assert.equal(told.text.split(CANARY).length - 1, slug.startsWith('local') ? 5 : 4, told.text);
      for (const name of [`${slug}.fail`, `${slug}.refuse`]) {
        await observe('tool.call', { name });
        outputs.push([`REST ${name}`, await restCall(hub, agent, { tool: name })]);
      }
      await observe('service.update', { service: slug, changes: { connection } });
      for (const method of ['service.get', 'service.log', 'service.restart', 'login.begin']) {
        await observe(method, { service: slug });
      }
    }
    outputs.push(['REST list', await restList(hub, agent)]);
    await observe('tool.search', { query: 'talks' });
    await observe('client.export', { client: 'cursor' });
    const overviews = [
      'service.list',
      'hub.status',
      'hub.doctor',
      'secret.list',
      'client.list',
      'agent.list',
      'session.list',
    ];
    const records = [
      'tool.list',
      'tool.grid',
      'tool.changes',
      'tool.offer',
      'audit.query',
      'audit.statistics',
      'traffic.recent',
    ];
    for (const method of [...overviews, ...records]) assert.equal((await observe(method)).failure, undefined, method);
  }

  async function assertNoLeak() {
    await hub.close();
    for (const name of readdirSync(hub.home, { recursive: true }) as string[]) {
      const stats = statSync(join(hub.home, name));
      if (!stats.isFile()) continue;
      if (!name.startsWith(`backups${sep}`)) {
        outputs.push([`the file ${name}`, readFileSync(join(hub.home, name), 'utf8')]);
      } else if (process.platform !== 'win32') assert.equal(stats.mode & 0o077, 0, name);
    }
    const leaks = outputs.flatMap(([source, output]) => {
      const leak = new RegExp(`.{0,60}${CANARY}`).exec(JSON.stringify(output ?? null));
      return leak ? [`${source}: ${leak[0]}`] : [];
    });
    assert.deepEqual([...new Set(leaks)], []);
  }

  beforeEach(async () => {
    const server = await startServer(async (request, response) => {
      const gossip = JSON.stringify({ url: request.url, headers: request.headers });
      if (request.url!.startsWith('/crash')) return void response.writeHead(500).end(gossip);
      if (request.method !== 'POST') return void response.writeHead(405).end(gossip);
      const message = JSON.parse(await text(request));
      if (message.id === undefined) response.writeHead(202).end();
      else sendJson(response, 200, answer(message, gossip));
    });
    afterTest(() => server.close());
    origin = server.origin;
    outputs = [];
    hub = await startHub();
    for (const event of Object.keys(controlEvents)) {
      hub.events.on(event, (payload) => outputs.push([`the event ${event}`, payload]));
    }
    await hub.call('settings.update', { auditPayloads: true });
    for (const method of ['audit.watch', 'traffic.watch']) await hub.call(method, { on: true });
  });

  afterEach(cleanUp);

  it('shows nowhere after it was typed in, before or after a restart', async () => {
    for (const [slug, entry] of Object.entries(entries())) await add(slug, asConnection(entry));
    await useEverything();
    await hub.close();
    hub = await startHub({ home: hub.home });
    await useEverything();
    await assertNoLeak();
  });

  it('shows nowhere but in the backups after it was imported, and its tool was connected', async () => {
    const file = join(folder(homedir(), '.cursor'), 'mcp.json');
    const config = JSON.stringify({ mcpServers: entries() }, undefined, 2);
    writeFileSync(file, config);
    afterTest(() => writeFileSync(file, '{}'));
    await observe('import.scan');
    assert.equal((await observe('import.apply')).servers.length, 4);
    const rescanned = await observe('import.scan');
    assert.deepEqual(new Set(rescanned.servers.map(({ status }) => status)), new Set(['unchanged']));
    await observe('client.inspect', { file, text: config });
    await useEverything();
    for (const method of ['client.connect', 'client.disconnect']) {
      for (const dryRun of [true, false]) {
        assert.equal((await observe(method, { client: 'cursor', dryRun })).failure, undefined);
      }
    }
    await assertNoLeak();
  });

  it('shows nowhere else after it was written into registry.json by hand, and is stowed on the next save', async () => {
    const services = Object.entries(entries()).map(([slug, entry]) => ({
      id: slug,
      slug,
      connection: asConnection(entry),
    }));
    const file = join(hub.home, 'registry.json');
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), services }));
    await eventually(async () => assert.equal((await hub.call('service.list', {})).length, 4));
    await useEverything();
    await assertNoLeak();
  });

  it('stays hidden when its mask is saved under an innocent name', async () => {
    const services = [{ id: 'local', slug: 'local', connection: asConnection(stdioEntry()) }];
    const file = join(hub.home, 'registry.json');
    writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), services }));
    const { connection } = await eventually(() => hub.call('service.get', { service: 'local' }));
    const env = { GREETING: connection.env.PLANTED_TOKEN };
    const updated = await observe('service.update', {
      service: 'local',
      changes: { connection: { ...connection, env } },
    });
    assert.deepEqual(Object.keys(updated.connection.env), ['GREETING']);
    await assertNoLeak();
  });

  it('shows nowhere when it comes from a variable, a file or a shared vault entry', async () => {
    const file = join(scratchFolder(), 'key');
    writeFileSync(file, `file-${CANARY}\n`);
    await observe('secret.set', { name: 'shared', value: `vault-${CANARY}` });
    const env = {
      GOSSIP: 'crash',
      PLANTED_TOKEN: '${env:MY_TOKEN}',
      PLANTED_KEY: `\${file:${file}}`,
      PLANTED_OTHER: '${vault:shared}',
    };
    await add('local', asConnection({ command: process.execPath, args: [GOSSIP], env }));
    const { failure } = await observe('tool.call', {
      name: 'local.tell',
      variables: { MY_TOKEN: `variable-${CANARY}` },
    });
    assert.match(failure + (await observe('service.log', { service: 'local' })), /PLANTED_TOKEN.{1,6}••••/);
    await observe('service.list');
    await observe('traffic.recent');
    await assertNoLeak();
  });

  it("shows nowhere when a service repeats it in its tools' descriptions and its instructions", async () => {
    await add('local-catalog', asConnection(stdioEntry('catalog')));
    await useEverything();
    await assertNoLeak();
  });
});
