// Measures the webviews under load: `npx tsx test/editor/webviews/measure.ts`. docs/inspector.md explains the figures.
import { cpus, loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Locator } from 'playwright-core';
import { startLoad } from '../support/load';
import { Scene, type WebPage } from './scene';

const SERVICES = 10;
const TOOLS_EACH = 500;
const CALLS_A_SECOND = 1000;
const PRESSES = 50;

const scene = new Scene();
let load: Awaited<ReturnType<typeof startLoad>>;

/** The time from each key press, as the browser stamped it, until the frame after it has been drawn. */
async function measure(name: string, { frame }: WebPage, target: Locator, keys: string[]) {
  await target.focus();
  await frame.evaluate(`
    window.delays = [];
    window.watch ??= addEventListener('keydown', ({ timeStamp }) => {
      requestAnimationFrame(() => setTimeout(() => delays.push(performance.now() - timeStamp)));
    }, true) ?? true`);
  const meter = load.meter();
  for (let press = 0; press < PRESSES; press++) {
    await scene.window.page.keyboard.press(keys[press % keys.length]!);
    await sleep(150);
  }
  const rate = meter();
  const delays = (await frame.evaluate<number[]>('delays')).toSorted((a, b) => a - b);
  const at = (share: number) => delays[Math.ceil(share * delays.length) - 1]!.toFixed(0);
  console.log(`${name}: median ${at(0.5)} ms, p95 ${at(0.95)} ms, most ${at(1)} ms, at ${rate.toFixed(0)} calls/s`);
}

async function main() {
  console.log(`${cpus().length} cores, ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)} at the start`);
  await scene.start();
  for (let index = 0; index < SERVICES; index++) await scene.addMock(`s${index}`, { toolCount: TOOLS_EACH });
  await scene.hub.call('tool.list', { root: scene.project });
  const typing = ['t', 'o', 'o', 'l', '_', '4', ...Array<string>(6).fill('Backspace')];
  const inspector = await scene.openInspector('Traffic');
  const callOf = (index: number) => ({ tool: `s0.tool_${index % TOOLS_EACH}`, params: { text: 'x'.repeat(200) } });
  load = await startLoad(scene.hub, CALLS_A_SECOND, callOf, scene.project);
  await sleep(6000);

  await measure('Traffic, moving', inspector, inspector.role('listbox', 'Traffic'), ['ArrowDown']);
  await measure('Traffic, filtering', inspector, inspector.role('textbox', 'Filter traffic'), typing);
  await inspector.role('tab', 'Call').click();
  await measure('Call, paging', inspector, inspector.role('listbox', 'Catalog'), ['PageDown']);
  await measure('Call, searching', inspector, inspector.role('textbox', 'Search the catalog'), typing);
  await inspector.role('tab', 'Activity').click();
  await measure('Activity, moving', inspector, inspector.role('listbox', 'Audit log'), ['ArrowDown']);
  const policy = await scene.open('patchbay.openPolicy');
  await measure('Policy, paging', policy, policy.role('grid'), ['PageDown']);
  await measure('Policy, filtering', policy, policy.role('textbox', 'Filter tools'), typing);
  load.stop();
}

void scene.run(main);
