import assert from 'node:assert/strict';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { serviceSchema } from '../../../src/model/service';
import { addAgent, issueToken } from '../../../src/registry/agents';
import { RegistryStore } from '../../../src/registry/store';
import { mockStdio } from '../../support/mock';
import { scratchFolder } from '../../support/scratch-home';
import { Program } from './processes';
import { httpSession, sseSession, stdioSession, type Session } from './sessions';
import { settings } from './settings';
import { countTools, mockArgs, mockOptions, SERVICES, times, TOOLS_EACH } from './workload';

const CLI = resolve('dist/cli.js');
const PEERS = resolve('.cache/peers/node_modules');
const START_TIMEOUT_MS = 180_000;

/** A running relay of any make. */
export interface Subject {
  name: string;
  program: Program;
  origin: string;
  /** What it puts before the names of the first service's tools. */
  prefix: string;
  connect: (era?: 'legacy' | 'modern') => Promise<Session>;
  /** From its launch to its first complete list. */
  readyMs: number;
}

/** A state folder, with agents that may call every service by name, so that policy has a list to check. */
export class Patchbay {
  readonly variables = { HOME: scratchFolder('home'), PATCHBAY_HOME: scratchFolder('state') };
  readonly tokens: string[];
  private readonly tools: number;

  constructor({ connections = stdioConnections(SERVICES) as object[], agents = 1, fields = {} } = {}) {
    this.tools = connections.length * TOOLS_EACH;
    this.tokens = new RegistryStore(this.variables.PATCHBAY_HOME).update((draft) => {
      draft.services = connections.map((connection, index) =>
        serviceSchema.parse({ id: `id${index}`, slug: `s${index}`, connection, ...fields }),
      );
      const allow = draft.services.map(({ slug }) => `${slug}.*`);
      return times(agents, (index) => issueToken(addAgent(draft, { name: `a${index}`, allow })));
    });
  }

  authorization(agent = 0) {
    return { authorization: `Bearer ${this.tokens[agent]}` };
  }

  serve() {
    const profiling = settings.profile
      ? [
          '--cpu-prof',
          `--cpu-prof-dir=${resolve(settings.profile)}`,
          '--require',
          join(__dirname, 'profile-threads.cjs'),
        ]
      : [];
    return launch('Patchbay', 's0__', this.tools, {
      start: (port) => new Program([...profiling, CLI, 'serve', '--port', port], this.variables),
      connect: (origin, era) => httpSession(origin, era, this.authorization()),
    });
  }

  /** As on every day but the first: the services have been seen before. */
  async serveCached() {
    await (await this.serve()).program.stop();
    return this.serve();
  }

  /** Runs a command to its end, and gives what it printed. */
  async command(args: string[], input = '') {
    const program = new Program([CLI, ...args], this.variables, true);
    program.child.stdin.end(input);
    const [output, [code]] = await Promise.all([text(program.child.stdout), program.exited]);
    assert.equal(code, 0, `patchbay ${args.join(' ')}: ${program.stderr}${output.slice(0, 2000)}`);
    return output;
  }

  async bridge(agent = 0) {
    const program = new Program([resolve('dist/bridge.js'), 'bridge', '--agent', `a${agent}`], this.variables, true);
    return { program, session: await stdioSession(program) };
  }
}

export function stdioConnections(count: number) {
  const options = mockOptions();
  return times(count, (index) => mockStdio({ ...options, name: `s${index}` }));
}

export function startMcpHub(connections: any[] = stdioConnections(SERVICES)) {
  const HOME = scratchFolder('home');
  const config = join(HOME, 'servers.json');
  const servers = connections.map(({ command, args, url }, index) => [`s${index}`, { command, args, url }]);
  writeFileSync(config, JSON.stringify({ mcpServers: Object.fromEntries(servers) }));
  return launch('mcp-hub', 's0__', connections.length * TOOLS_EACH, {
    start: (port) => startPeer('mcp-hub/dist/cli.js', ['--port', port, '--config', config], { HOME }),
    connect: sseSession,
  });
}

// These two front a single server, so theirs lists all the tools.

export function startMcpProxy() {
  const upstream = ['--', process.execPath, ...mockArgs(mockOptions(SERVICES * TOOLS_EACH))];
  return launch('mcp-proxy', '', SERVICES * TOOLS_EACH, {
    start: (port) =>
      startPeer('mcp-proxy/dist/bin/mcp-proxy.mjs', ['--host', '127.0.0.1', '--port', port, ...upstream]),
    connect: httpSession,
  });
}

export function startRelay() {
  const upstream = [process.execPath, ...mockArgs(mockOptions(SERVICES * TOOLS_EACH))];
  return launch('bare relay', '', SERVICES * TOOLS_EACH, {
    start: (port) => new Program([join(__dirname, 'relay.mjs'), port, ...upstream]),
    connect: httpSession,
  });
}

function startPeer(script: string, args: string[], variables = {}) {
  if (Object.keys(networkInterfaces()).join() !== 'lo') {
    throw new Error('A peer runs only in a network namespace with nothing but loopback. Use `npm run bench`.');
  }
  return new Program([join(PEERS, script), ...args], variables);
}

async function launch(name: string, prefix: string, tools: number, { start, connect }): Promise<Subject> {
  const port = await freePort();
  const origin = `http://127.0.0.1:${port}`;
  const program: Program = start(port);
  let session: Session | undefined;
  for (;;) {
    try {
      session ??= await connect(origin, 'legacy');
      assert.equal(await countTools(session!), tools);
      break;
    } catch (cause) {
      if (!program.alive || performance.now() - program.startedAt > START_TIMEOUT_MS) {
        throw new Error(`${name} did not list its tools. ${program.stderr}`, { cause });
      }
      // Asking for half-finished lists too often would slow the start that is being timed.
      await sleep(session ? 50 : 10);
    }
  }
  const readyMs = performance.now() - program.startedAt;
  await session!.close();
  return { name, program, origin, prefix, readyMs, connect: (era = 'legacy') => connect(origin, era) };
}

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return String(port);
}
