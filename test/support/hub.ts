import { EventEmitter } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { createHub } from '../../src/hub/hub';
import { controlMethods, type InputOf, type MethodName, type OutputOf } from '../../src/model/control/contract';
import { mockStdio } from './mock';
import { scratchFolder } from './scratch-home';

const cleanups: (() => unknown)[] = [];

/** Runs after the current test, latest first. Suites that use this file call `afterEach(cleanUp)`. */
export function afterTest(cleanup: () => unknown) {
  cleanups.push(cleanup);
}

export async function cleanUp() {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}

export function folder(parent: string, ...names: string[]) {
  const path = join(parent, ...names);
  mkdirSync(path, { recursive: true });
  return path;
}

/** A real hub on a real port, in this process. Give a stopped hub's `home` and `port` to take over from it. */
export async function startHub({ home = scratchFolder('state'), port = 0 } = {}) {
  const hub = createHub({ home, port, host: 'serve', distFolder: join(__dirname, '../../dist') });
  const endpoint = await hub.listen();
  let closing: Promise<void> | undefined;
  const close = () => (closing ??= hub.close());
  afterTest(close);

  /** Another window or command. Its inputs and outputs pass through the contract, as they would on the socket. */
  function attach() {
    const events = new EventEmitter();
    const closer = new AbortController();
    const connection = { emit: (name, event) => void events.emit(name, event), closed: closer.signal };
    hub.connect(connection);
    async function call<Name extends MethodName>(name: Name, input: InputOf<Name>): Promise<OutputOf<Name>> {
      const outputSchema = controlMethods[name].output;
      const output = await hub.answer(name, input, { connection, signal: new AbortController().signal });
      return (outputSchema.def.type === 'void' ? undefined : outputSchema.parse(output)) as any;
    }
    return { call, events, detach: () => closer.abort() };
  }

  const { call, events } = attach();
  return {
    hub,
    home,
    port: endpoint.port,
    origin: `http://127.0.0.1:${endpoint.port}`,
    call,
    events,
    attach,
    close,
    addMock: (slug: string, options: object = {}, fields: object = {}) =>
      call('service.add', { slug, connection: mockStdio({ name: slug, ...options }), ...fields }),
    addAgent: (name = 'tester', fields: object = {}) => call('agent.add', { name, allow: ['*'], ...fields }),
    audited: async () => (await call('audit.query', { event: 'mcp.tool.invoke', limit: 10_000 })) as any[],
  };
}

export type TestHub = Awaited<ReturnType<typeof startHub>>;
