import assert from 'node:assert/strict';
import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { build } from 'esbuild';
import { HubLink, type LinkOptions, type LinkState } from '../../src/control/link';
import { connectTo, latestGeneration, readSeat } from '../../src/control/seat';
import { BUNDLES } from '../../src/control/bundles';
import { VERSION } from '../../src/model/product';
import { eventually } from './eventually';
import { isRunning } from './mock';
import { scratchFolder } from './scratch-home';

const ROOT = join(__dirname, '../..');
const HUBS = {
  real: { hub: 'src/hub/main.ts', engine: 'src/hub/hosting/engine.ts' },
  scripted: { hub: 'test/fixtures/hosting/scripted-hub.ts' },
};
const built = new Map<string, Promise<string>>();

/** A dist folder with the real bridge, the real or the scripted hub, and test/fixtures/hosting/host.ts as host.js. */
export function buildDist({
  hub = 'scripted',
  version = VERSION,
}: { hub?: 'scripted' | 'real'; version?: string } = {}) {
  const key = `${hub} ${version}`;
  if (!built.has(key)) built.set(key, bundle(HUBS[hub], version));
  return built.get(key)!;
}

async function bundle(hub: Record<string, string>, version: string) {
  const outdir = scratchFolder('dist');
  for (const name of BUNDLES) writeFileSync(join(outdir, name), '');
  const manifest = { contents: JSON.stringify({ version }), loader: 'json' } as const;
  await build({
    absWorkingDir: ROOT,
    entryPoints: { ...hub, bridge: 'src/cli/bridge/main.ts', host: 'test/fixtures/hosting/host.ts' },
    outdir,
    bundle: true,
    platform: 'node',
    mainFields: ['module', 'main'],
    supported: { 'dynamic-import': false },
    external: ['@napi-rs/keyring'],
    plugins: [
      {
        name: 'version',
        setup: (plugin) =>
          plugin.onLoad({ filter: /package\.json$/ }, ({ path }) =>
            path === join(ROOT, 'package.json') ? manifest : undefined,
          ),
      },
    ],
  });
  writeFileSync(join(outdir, 'cli.js'), `console.log(JSON.stringify(['${version}', ...process.argv.slice(2)]));`);
  return outdir;
}

/** A child that speaks lines of JSON. */
export class Speaker {
  readonly child;
  readonly heard: any[] = [];
  readonly exited: Promise<number | null>;
  stderr = '';
  onMessage = (message: any): unknown => this.heard.push(message);

  constructor(command: string, args: string[], options: SpawnOptions = {}) {
    this.child = spawn(command, args, { ...options, stdio: 'pipe' });
    this.exited = once(this.child, 'close').then(([code]) => code);
    this.child.stdin.on('error', () => {});
    this.child.stderr.on('data', (text) => (this.stderr += text));
    createInterface({ input: this.child.stdout }).on('line', (line) => this.onMessage(JSON.parse(line)));
  }

  get last() {
    return this.heard.at(-1);
  }

  send(message: object) {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  }

  hear(matches: (message: any) => unknown) {
    return eventually(
      () => this.heard.find(matches) ?? assert.fail(`Not in ${JSON.stringify(this.heard)} ${this.stderr}`),
    );
  }

  answerTo(id: string | number) {
    return this.hear((message) => message.id === id && !message.method);
  }

  request(id: string | number, method: string, params?: object) {
    this.send({ id, method, params });
    return this.answerTo(id);
  }

  end() {
    this.child.stdin.end();
    return this.exited;
  }

  kill() {
    this.child.kill('SIGKILL');
    return this.exited;
  }
}

/** One state folder and everything that a test starts on it. */
export class Stage {
  private readonly links: HubLink[] = [];
  private readonly speakers: Speaker[] = [];

  constructor(
    readonly dist: string,
    readonly home = scratchFolder('state'),
  ) {}

  /** Not yet started. `states` collects what it goes through. */
  link(host: LinkOptions['host'], options: Partial<LinkOptions> = {}) {
    const link = new HubLink({ home: this.home, distFolder: this.dist, host, ...options });
    const states: LinkState[] = [];
    link.stateChanged.on((state) => states.push(state));
    this.links.push(link);
    return Object.assign(link, {
      states,
      status: (): Promise<any> => link.call('hub.status', {}),
      tool: (name: string, input = {}, signal?): Promise<any> =>
        link.call('tool.call', { name, arguments: input }, signal),
    });
  }

  async started(host: LinkOptions['host'], options: Partial<LinkOptions> = {}) {
    const link = this.link(host, options);
    await link.start();
    return link;
  }

  spawn(command: string, args: string[], options: SpawnOptions = {}) {
    const speaker = new Speaker(command, args, options);
    this.speakers.push(speaker);
    return speaker;
  }

  host(kind: LinkOptions['host'], dist = this.dist) {
    return this.spawn(process.execPath, [join(dist, 'host.js'), this.home, kind]);
  }

  async hosting(kind: LinkOptions['host'], dist = this.dist) {
    const host = this.host(kind, dist);
    await host.hear((state) => state.hosting);
    return host;
  }

  bridge(agent = 'agent', options: SpawnOptions = {}) {
    const env = { ...process.env, PATCHBAY_HOME: this.home, ...options.env };
    return this.spawn(process.execPath, [join(this.dist, 'bridge.js'), 'bridge', '--agent', agent], {
      ...options,
      env,
    });
  }

  /** For the real hub, whose port must be the same after a takeover. */
  async useFreePort() {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const { port } = server.address() as AddressInfo;
    await once(server.close(), 'close');
    writeFileSync(join(this.home, 'registry.json'), JSON.stringify({ version: 1, settings: { port } }));
    return port;
  }

  set(flag: string) {
    writeFileSync(join(this.home, flag), '');
  }

  clear(flag: string) {
    rmSync(join(this.home, flag));
  }

  /** What scripted hubs noted. */
  journal(...events: string[]): any[] {
    const entries = this.read('journal')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
    return entries.filter(({ event }) => events.includes(event));
  }

  noted(event: string, count = 1) {
    return eventually(() => this.journal(event)[count - 1] ?? assert.fail(`No ${event} number ${count}`));
  }

  get log() {
    return this.read('logs/hub.log');
  }

  /** Closes everything in good order, and then the hub that may have outlived it, as it is meant to. */
  async end() {
    await Promise.all([...this.speakers.map((speaker) => speaker.end()), ...this.links.map((link) => link.close())]);
    const seat = await readSeat(this.home, await latestGeneration(this.home));
    const socket = seat && (await connectTo(seat));
    if (!socket) return;
    socket.destroy();
    process.kill(seat.pid);
    await ended(seat.pid);
  }

  private read(name: string) {
    const file = join(this.home, name);
    return existsSync(file) ? readFileSync(file, 'utf8') : '';
  }
}

export function ended(pid: number) {
  return eventually(() => assert.ok(!isRunning(pid), `Process ${pid} still runs`));
}
