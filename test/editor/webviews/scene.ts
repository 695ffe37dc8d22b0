import assert from 'node:assert/strict';
import axe from 'axe-core';
import type { Frame, Locator } from 'playwright-core';
import type { HubLink } from '../../../src/control/link';
import { eventually } from '../../support/eventually';
import { mockStdio } from '../../support/mock';
import { attachToHub, connectClient } from '../support/agents';
import { type Editor, type EditorOptions, startEditor } from '../support/editor';
import type { Workbench } from '../support/workbench';

/** One editor window with its hub, which the webview tests share. */
export class Scene {
  editor!: Editor;
  window!: Workbench;
  hub!: HubLink;
  project!: string;
  /** What the pages threw, and what their content policy refused. */
  readonly complaints: string[] = [];

  async start(options?: EditorOptions) {
    this.editor = await startEditor(options);
    this.project = this.editor.project('shop');
    this.window = await this.editor.openWindow(this.project);
    this.hub = await attachToHub(this.editor);
    this.window.page.on('pageerror', ({ stack = '' }) => stack.includes('/app.js') && this.complaints.push(stack));
    this.window.page.on('console', (message) => {
      if (message.type() === 'error' && message.location().url.includes('/app.js')) {
        this.complaints.push(message.text());
      }
    });
  }

  async close() {
    await this.editor?.close();
  }

  /** Runs a script that uses the scene, and ends the process, which agents' open streams would keep alive. */
  async run(script: () => Promise<void>) {
    await script().catch((error) => {
      console.error(error);
      process.exitCode = 1;
    });
    await this.close();
    process.exit();
  }

  /** Takes away every service and agent that a test added. */
  async reset() {
    for (const { id } of await this.hub.call('service.list', {})) {
      await this.hub.call('service.remove', { service: id });
    }
    for (const { id, hasToken } of await this.hub.call('agent.list', {})) {
      if (hasToken) await this.hub.call('agent.remove', { agent: id });
    }
  }

  addMock(slug: string, options: object = {}, fields: object = {}) {
    return this.hub.call('service.add', { slug, connection: mockStdio({ name: slug, ...options }), ...fields });
  }

  /** A new agent, and its client in `root`. */
  async connect(name: string, policy: object = {}, root = this.project) {
    const { token } = await this.hub.call('agent.add', { name, allow: ['*'], ...policy });
    return this.clientWith(token, root);
  }

  async clientWith(token: string, root = this.project) {
    const { endpoint } = await this.hub.call('hub.status', {});
    assert.equal(endpoint.state, 'listening');
    return connectClient({
      url: endpoint.url,
      headers: { Authorization: `Bearer ${token}`, 'x-chronicle-root': root },
    });
  }

  /** The page that `action` opens. */
  async opens(action: () => Promise<unknown>) {
    const earlier = new Set(this.window.page.frames());
    await action();
    return eventually(async () => {
      for (const frame of this.window.page.frames()) {
        if (!earlier.has(frame) && (await frame.locator('main h1').count()) > 0) return new WebPage(frame);
      }
      throw new Error('No page opened.');
    }, 60_000);
  }

  open(...command: [id: string, ...args: unknown[]]) {
    return this.opens(() => this.window.execute(...command));
  }

  async openInspector(tab: 'Traffic' | 'Call' | 'Activity') {
    const page = await this.open('patchbay.openInspector');
    await page.role('tab', tab).click();
    return page;
  }
}

/** A webview, found by roles and accessible names alone. */
export class WebPage {
  constructor(readonly frame: Frame) {}

  role(role: Parameters<Frame['getByRole']>[0], name?: string) {
    return this.frame.getByRole(role, { name, exact: true });
  }

  click(button: string) {
    return this.role('button', button).click();
  }

  fill(field: string, text: string) {
    return this.role('textbox', field).fill(text);
  }

  async select(field: string, label: string) {
    await this.role('combobox', field).selectOption({ label });
  }

  rows(list: string, hasText?: string | RegExp) {
    return this.role('listbox', list).getByRole('option').filter({ hasText });
  }

  shows(text: string | RegExp) {
    return this.frame.getByText(text).filter({ visible: true }).first().waitFor();
  }

  async assertAccessible(part: 'editor' | 'sideBar' = 'editor') {
    // A webview is transparent, and axe-core would take the colour behind it for white.
    await this.frame.evaluate(
      (behind) => (document.body.style.background = behind),
      `var(--vscode-${part}-background)`,
    );
    await this.frame.evaluate(axe.source);
    const { violations } = await this.frame.evaluate(() => (window as any).axe.run());
    const found = violations.flatMap(({ id, nodes }) =>
      nodes.slice(0, 3).map((node) => `${id}: ${node.html} ${node.failureSummary}`),
    );
    assert.deepEqual(found, []);
  }

  async assertDetailInSight() {
    const overhangs = await this.frame
      .locator('.detail:visible')
      .evaluateAll((details) => details.map((detail) => detail.getBoundingClientRect().bottom > innerHeight + 1));
    assert.ok(!overhangs.includes(true));
  }

  /** Nothing reaches past the page's sides, except in the grid, which scrolls. */
  async assertFits() {
    const outside = await this.frame.evaluate(() =>
      [...document.querySelectorAll('main *:not(.grid *)')]
        .filter((element) => element.getBoundingClientRect().right > innerWidth + 1)
        .map((element) => element.outerHTML.slice(0, 100)),
    );
    assert.deepEqual(outside, []);
  }
}

/** Waits until the elements' texts, in order, are exactly these or match these. */
export function hasTexts(elements: Locator, expected: (string | RegExp)[]) {
  return eventually(async () => {
    const texts = (await elements.allInnerTexts()).map((text) => text.replaceAll(/\s+/g, ' ').trim());
    const seen = texts.map((text, index) =>
      expected[index] instanceof RegExp && expected[index].test(text) ? expected[index] : text,
    );
    assert.deepEqual(seen, expected);
  });
}

/** Drags the sidebar's edge until its views are `width` pixels wide. */
export async function setSidebarWidth({ page }: Workbench, width: number) {
  const box = (await page.locator('.part.sidebar').boundingBox())!;
  await page.mouse.move(box.x + box.width, box.y + 20);
  await page.mouse.down();
  await page.mouse.move(box.x + width, box.y + 20, { steps: 4 });
  await page.mouse.up();
}
