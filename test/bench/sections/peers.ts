import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { compare, eachRound, loadOn, median, timed } from '../support/measure';
import { table, target } from '../support/report';
import { Patchbay, startMcpHub, startMcpProxy, startRelay, type Subject } from '../support/subjects';
import { CONNECTIONS, countTools, echo, SERVICES, TOOLS_EACH } from '../support/workload';

const LARGE_BYTES = 8_000_000;
const IDLE_MS = 2000;

async function startAll(patchbay = new Patchbay()) {
  return [await patchbay.serveCached(), await startMcpHub(), await startMcpProxy(), await startRelay()] as const;
}

export async function calls() {
  const patchbay = new Patchbay();
  const [hub, mcpHub, mcpProxy, relay] = await startAll(patchbay);
  let hubCalls = 0;
  const counted = (session, prefix) => (hubCalls++, echo(session, prefix));
  const figures = await compare(`Small calls, ${CONNECTIONS} connections`, [
    await loadOn(hub, CONNECTIONS, counted),
    await loadOn(hub, CONNECTIONS, counted, 'modern'),
    await loadOn(mcpHub, CONNECTIONS, echo),
    await loadOn(mcpProxy, CONNECTIONS, echo),
    await loadOn(mcpProxy, CONNECTIONS, echo, 'modern'),
    await loadOn(relay, CONNECTIONS, echo),
  ]);
  const { services } = JSON.parse(await patchbay.command(['audit', 'stats', '--json']));
  assert.equal(services[0].calls, hubCalls, 'Every call must be in the audit log.');

  const advantage = (name) => figures['mcp-hub']!.cpuMicroseconds / figures[name]!.cpuMicroseconds;
  target("calls per second of CPU over mcp-hub's, legacy era,", advantage('Patchbay'), { atLeast: 2 });
  target('the same in the 2026-07-28 era', advantage('Patchbay, 2026-07-28'), { atLeast: 1.5 });
}

export async function list() {
  const listAll = async (session) => assert.equal(await countTools(session), SERVICES * TOOLS_EACH);
  const subjects = await startAll();
  const figures = await compare(
    `tools/list of ${SERVICES * TOOLS_EACH} tools, one connection`,
    await Promise.all([
      loadOn(subjects[0], 1, listAll, 'modern'),
      ...subjects.map((subject) => loadOn(subject, 1, listAll)),
    ]),
  );
  const ratio = figures['mcp-hub']!.cpuMicroseconds / figures.Patchbay!.cpuMicroseconds;
  target("mcp-hub's CPU for a list over Patchbay's", ratio, { atLeast: 3 });
}

export async function launch() {
  const observe = async (starting: Promise<Subject>) => {
    const { program, readyMs, connect, prefix } = await starting;
    await sleep(IDLE_MS);
    const memory = program.memory();
    const session = await connect();
    // What starting services on first use costs.
    const firstCallMs = await timed(() => echo(session, prefix));
    await session.close();
    await program.stop();
    return { readyMs, firstCallMs, ...memory };
  };
  const patchbay = new Patchbay();
  const first = await observe(patchbay.serve());
  const rounds = await eachRound(async () => [await observe(patchbay.serve()), await observe(startMcpHub())]);
  const middle = (index, key) => median(rounds.map((pair) => pair[index]![key]));
  const row = (name, figure) => ({
    '': name,
    'Complete list, ms': figure('readyMs'),
    'Then a first call, ms': figure('firstCallMs'),
    Processes: figure('processes'),
    'Own RSS, MB': figure('own'),
    'Tree RSS, MB': figure('rss'),
    'Tree PSS, MB': figure('pss'),
  });
  table(`Launch with ${SERVICES} services, and memory ${IDLE_MS / 1000} s after listing`, [
    row('Patchbay, catalog cached', (key) => middle(0, key)),
    row('Patchbay, first launch ever', (key) => first[key]),
    row('mcp-hub', (key) => middle(1, key)),
  ]);
  target("mcp-hub's time to a complete list over Patchbay's", middle(1, 'readyMs') / middle(0, 'readyMs'), {
    atLeast: 5,
  });
  target("mcp-hub's tree RSS over Patchbay's", middle(1, 'rss') / middle(0, 'rss'), { atLeast: 10 });
}

export async function large() {
  const expected = 'x'.repeat(LARGE_BYTES);
  const fetchLarge = async (session, prefix) => {
    const { content } = await session.request('tools/call', {
      name: `${prefix}big`,
      arguments: { bytes: LARGE_BYTES },
    });
    assert.ok(content[0].text === expected, 'The large result must arrive whole.');
  };
  const subjects = await startAll();
  const figures = await compare(
    'An 8 MB result, one connection',
    await Promise.all(subjects.map((subject) => loadOn(subject, 1, fetchLarge))),
  );
  target("Patchbay's median time over the bare relay's", figures.Patchbay!.medianMs / figures['bare relay']!.medianMs, {
    atMost: 1.25,
  });
}
