import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import which from 'which';
import { Redactor } from '../../../src/activity/redactor';
import { clientsApi } from '../../../src/clients/api';
import type { ClientsDeps } from '../../../src/clients/deps';
import { Scopes } from '../../../src/gateway/scope';
import { clientMethods } from '../../../src/model/control/clients';
import type { InputOf, OutputOf } from '../../../src/model/control/contract';
import { revealSecrets } from '../../../src/registry/secrets';
import { RegistryStore } from '../../../src/registry/store';
import { Vault } from '../../../src/registry/vault';
import { scratchFolder } from '../../support/scratch-home';

type Name = keyof typeof clientMethods;
export type Rig = ReturnType<typeof makeRig>;

/** Gives each test of the enclosing suite a home folder of its own, with a real registry and vault. */
export function useRig(onNew: (rig: Rig) => void) {
  const before = process.env.HOME;
  let rig: Rig;
  beforeEach(() => onNew((rig = makeRig())));
  afterEach(() => {
    rig.hangUp();
    process.env.HOME = process.env.USERPROFILE = before;
  });
}

function makeRig() {
  const user = scratchFolder('user');
  process.env.HOME = process.env.USERPROFILE = user;
  const home = join(user, '.patchbay');
  const store = new RegistryStore(home);
  const vault = new Vault(home, new Redactor());
  const closed = new AbortController();
  const variables: Record<string, string> = { PATH: process.env.PATH ?? '' };
  /** What the layers above would report. By default every service is reached. */
  const hub = { port: 45000, health: {} as Record<string, object>, reached: [] as string[], changes: 0 };
  const deps: ClientsDeps = {
    home,
    store,
    vault,
    variables: async () => variables,
    endpointUrl: (workspace) => `http://127.0.0.1:${hub.port}${workspace ? `/w/${workspace}` : ''}/mcp`,
    launcher: async () => ({ command: write(join(home, 'bin', 'patchbay'), '', 0o700), args: [] }),
    viewFrom(root) {
      const scopes = new Scopes(store.current);
      const place = scopes.locate(root, [root]);
      return { services: scopes.visibleFrom([place]).map(({ service }) => service), project: place.project };
    },
    async reach({ slug }) {
      hub.reached.push(slug);
      return { state: 'running', missing: [], instances: [], tools: ['read', 'write', 'drop'], ...hub.health[slug] };
    },
    findCommand: async (command) => (await which(command, { nothrow: true })) ?? undefined,
    sourcesChanged: () => (hub.changes += 1),
  };
  const api = clientsApi(deps);
  const connection = { emit() {}, closed: closed.signal };

  async function call<N extends Name>(name: N, input: InputOf<N>): Promise<OutputOf<N>> {
    const { input: inputSchema, output } = clientMethods[name];
    const result = await api[name](inputSchema.parse(input) as never, { connection, signal: closed.signal });
    return output.parse(result) as OutputOf<N>;
  }
  const service = (slug: string) => store.current.services.find((one) => one.slug === slug)!;

  return {
    user,
    home,
    store,
    vault,
    deps,
    hub,
    variables,
    call,
    service,
    hangUp: () => closed.abort(),
    /** Writes a file in the user's home folder. */
    put: (path: string, content: string | object) => write(join(user, path), content),
    project(path: string) {
      mkdirSync(join(user, path), { recursive: true });
      return join(user, path);
    },
    /** A service's connection with its own secrets in plain text. */
    plain: (slug: string): Promise<any> => revealSecrets(service(slug).connection, vault, service(slug).id),
    edit: (slug: string, change: (service: any) => void) =>
      store.update(({ services }) => change(services.find((one) => one.slug === slug))),
    async statuses(request: InputOf<'import.scan'> = {}) {
      return (await call('import.scan', request)).servers.map(({ slug, status }) => `${slug} ${status}`);
    },
    /** All that the state folder holds outside its backups. */
    stateText: () =>
      filesIn(home)
        .filter((file) => !file.startsWith(join(home, 'backups')))
        .map((file) => readFileSync(file, 'latin1'))
        .join('\n'),
  };
}

export function write(file: string, content: string | object, mode?: number) {
  mkdirSync(dirname(file), { recursive: true });
  const isText = typeof content === 'string' || Buffer.isBuffer(content);
  writeFileSync(file, isText ? content : `${JSON.stringify(content, undefined, 2)}\n`, { mode });
  return file;
}

export const read = (file: string) => readFileSync(file, 'utf8');

export function filesIn(folder: string) {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((path) => join(folder, path));
  return paths.filter((path) => statSync(path).isFile());
}

export const servers = (entries: object) => ({ mcpServers: entries });
export const node = (script: string, more: object = {}) => ({ command: 'node', args: [script], ...more });

/** Unix modes, FIFOs and unprivileged links. Elsewhere these tests show as pending. */
export const itOnUnix = process.platform === 'win32' ? it.skip : it;
