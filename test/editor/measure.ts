// Measures the extension in code-server: `npx tsx test/editor/measure.ts`. docs/editor.md explains the figures.
import assert from 'node:assert/strict';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, loadavg } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { HubLink } from '../../src/control/link';
import { eventually } from '../support/eventually';
import { mockStdio } from '../support/mock';
import { attachToHub, callText, connectAgent } from './support/agents';
import { startEditor, type Editor } from './support/editor';
import { installedExtensions } from './support/install';
import { startLoad } from './support/load';
import type { Workbench } from './support/workbench';

const ID = 'patchbay.patchbay-mcp';
const WINDOWS = 5;
const BLOCK_MS = 2000;
const CALLS_A_SECOND = 1000;
const WATCH_MS = 5000;
const CLICKS = 10;

const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1]!;
const spread = (values: number[]) =>
  `median ${median(values).toFixed(1)} ms, most ${Math.max(...values).toFixed(1)} ms`;

/** Left to itself it activates among other extensions, whose work would be counted as its own. */
function activateOnlyOnRequest() {
  const extensions = installedExtensions();
  const folder = readdirSync(extensions).find((name) => name.startsWith('patchbay.'))!;
  const file = join(extensions, folder, 'package.json');
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), activationEvents: [] }));
}

/** CPU time of the extension host's own thread: until `activate` resolves, and over the next three seconds. */
function timeActivation(window: Workbench) {
  return window.evaluate(async (vscode, id) => {
    const cpuMs = () => {
      const { user, system } = (process as any).threadCpuUsage();
      return (user + system) / 1000;
    };
    const extension = vscode.extensions.getExtension(id)!;
    if (extension.isActive) throw new Error('It was active already.');
    const start = cpuMs();
    await extension.activate();
    const activated = cpuMs();
    await new Promise((resolve) => setTimeout(resolve, 3000));
    return { activation: activated - start, afterwards: cpuMs() - activated };
  }, ID);
}

/** Each window hosts the hub. `asInstalled` takes away the compiled code that the one before it kept. */
async function measureActivation(editor: Editor, name: string, asInstalled: boolean) {
  const runs: { activation: number; afterwards: number }[] = [];
  while (runs.length < WINDOWS) {
    if (asInstalled) rmSync(join(editor.home, '.editor/User/globalStorage', ID), { recursive: true, force: true });
    const window = await openIdleWindow(editor);
    runs.push(await timeActivation(window));
    await window.ready();
    await window.close();
  }
  console.log(`Activation, ${name}: ${spread(runs.map((run) => run.activation))}`);
  console.log(`  the 3 s after it: ${spread(runs.map((run) => run.afterwards))}`);
}

let opened = 0;

async function openIdleWindow(editor: Editor) {
  const window = await editor.openPage(editor.project(`project-${opened++}`));
  await eventually(() => window.evaluate(() => true), 90_000);
  await sleep(5000);
  return window;
}

async function measureBlockedThread(hub: HubLink, window: Workbench) {
  const client = await connectAgent(hub, 'measure');

  async function callDuring(period: Promise<unknown>) {
    const state = { over: false };
    const ended = period.finally(() => (state.over = true));
    const durations: number[] = [];
    while (!state.over) {
      const start = performance.now();
      assert.equal(await callText(client, 'mock__echo', { text: 'hi' }), 'hi');
      durations.push(performance.now() - start);
    }
    await ended;
    return `${durations.length} calls, ${spread(durations)}`;
  }

  await callDuring(sleep(BLOCK_MS));
  console.log(`Thread free for ${BLOCK_MS} ms: ${await callDuring(sleep(BLOCK_MS))}`);
  const blocked = window.evaluate(
    (_, ms) => void Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms),
    BLOCK_MS,
  );
  console.log(`Thread blocked for ${BLOCK_MS} ms: ${await callDuring(blocked)}`);
  await client.close();
}

/** What both open trees cost the extension host's thread, how often they redraw, and how soon a click shows. */
async function watchTrees(name: string, window: Workbench) {
  const threadMs = () =>
    window.evaluate(() => {
      const { user, system } = (process as any).threadCpuUsage();
      return (user + system) / 1000;
    });
  const before = await threadMs();
  const redraws = await window.page.evaluate<number>(`new Promise((resolve) => {
    let redraws = 0;
    const observer = new MutationObserver(() => redraws++);
    observer.observe(document.querySelector('.sidebar'), { childList: true, subtree: true });
    setTimeout(() => resolve((observer.disconnect(), redraws)), ${WATCH_MS});
  })`);
  const busyMs = (await threadMs()) - before;

  const row = window.row('Services', 'counter');
  const delays: number[] = [];
  while (delays.length < CLICKS) {
    await sleep(500);
    const start = performance.now();
    await row.getByRole('checkbox').dispatchEvent('click');
    const blocked = () => row.getByText('blocked').count();
    await eventually(async () => assert.equal(await blocked(), (delays.length + 1) % 2));
    delays.push(performance.now() - start);
  }
  console.log(`Trees, ${name}, in ${WATCH_MS} ms: ${busyMs.toFixed(0)} ms of the thread, ${redraws} redraws`);
  console.log(`  from a click on a tool's checkbox to its new rule in the row: ${spread(delays)}`);
}

async function measureTrees(hub: HubLink, window: Workbench) {
  await window.showOnly('Services', 'Agents');
  await window.expand(window.row('Services', 'mock'));
  await sleep(1000);
  await watchTrees('at rest', window);

  const load = await startLoad(hub, CALLS_A_SECOND, () => ({ tool: 'mock.echo', params: { text: 'hi' } }));
  await window.expand(window.row('Agents', 'load'));
  await sleep(2000);
  const rate = load.meter();
  await watchTrees('under load', window).finally(load.stop);
  console.log(`  at ${rate().toFixed(0)} calls a second`);
}

async function main() {
  activateOnlyOnRequest();
  const editor = await startEditor();
  try {
    await measureActivation(editor, 'as after an install', true);
    await measureActivation(editor, 'in later windows', false);

    const window = await openIdleWindow(editor);
    await window.openSidebar();
    await window.ready();
    const hub = await attachToHub(editor);
    assert.equal((await hub.call('hub.status', {})).pid, await window.evaluate(() => process.pid));
    await hub.call('service.add', { slug: 'mock', connection: mockStdio() });
    await measureBlockedThread(hub, window);
    await measureTrees(hub, window);
    console.log(`On ${cpus().length} × ${cpus()[0]?.model}, at a load of ${loadavg()[0]?.toFixed(1)}.`);
  } finally {
    await editor.close();
  }
}

void main();
