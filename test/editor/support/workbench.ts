import { once } from 'node:events';
import { request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import type { Locator, Page } from 'playwright-core';
import type * as VSCode from 'vscode';
import { eventually } from '../../support/eventually';
import { ROOT } from './install';

export const THEMES = {
  dark: { name: 'Dark Modern', className: 'vs-dark' },
  light: { name: 'Light Modern', className: 'vs' },
  'high-contrast': { name: 'Default High Contrast', className: 'hc-black' },
};

/** One editor window, driven as a user drives it. */
export class Workbench {
  readonly quickInput: Locator;
  readonly status: Locator;
  readonly dialog: Locator;

  constructor(
    readonly page: Page,
    private readonly neighbourSocket: string,
  ) {
    this.quickInput = page.locator('.quick-input-widget');
    this.status = page.locator('.statusbar-item[id$="patchbay.status"]');
    this.dialog = page.locator('.monaco-dialog-box');
  }

  /** Waits until Patchbay is active and, as its status item then shows, has reached the hub. */
  async ready() {
    await this.status.waitFor({ timeout: 90_000 });
    await this.status.locator('.codicon-loading').waitFor({ state: 'detached', timeout: 60_000 });
  }

  /** Runs `action` in the extension host, as another extension. It can use nothing from the test's scope. */
  async evaluate<Result, Argument>(
    action: (vscode: typeof VSCode, argument: Argument) => Result | PromiseLike<Result>,
    argument?: Argument,
  ): Promise<Result> {
    const sent = request({ socketPath: this.neighbourSocket, method: 'POST', agent: false });
    const [response] = await once(sent.end(JSON.stringify({ source: action.toString(), argument })), 'response');
    const { value, error } = (await json(response)) as { value: Result; error?: string };
    if (error) throw new Error(error);
    return value;
  }

  /** Runs a command by its id, and waits for it to finish. */
  async execute(...command: [id: string, ...args: unknown[]]) {
    await this.evaluate(
      (vscode, [id, ...args]) => vscode.commands.executeCommand(id, ...args).then(() => undefined),
      command,
    );
  }

  /** Runs a command from the palette by its full title, such as `Patchbay: Open Policy`. */
  async palette(title: string) {
    // The editor closes the palette if anything else takes the focus as it opens.
    await eventually(async () => {
      await this.execute('workbench.action.showCommands');
      await this.quickInput.locator('input[type=text]').fill(`>${title}`, { timeout: 3000 });
      await this.pickRow(title).first().waitFor({ timeout: 5000 });
    }, 60_000);
    await this.pick(title);
  }

  pickRow(label: string) {
    return this.quickInput.locator('.monaco-list-row').filter({ has: this.label(label) });
  }

  /** Chooses a row of the open quick pick or, where several can be chosen, toggles it. */
  async pick(label: string) {
    await this.pickRow(label).first().locator('.label-name').first().click();
  }

  /** Answers the input box whose title or prompt holds `question`. */
  async answer(question: string | RegExp, text: string) {
    const input = this.quickInput.filter({ hasText: question }).locator('input[type=text], input[type=password]');
    await input.fill(text);
    await input.press('Enter');
  }

  /** Confirms a quick pick in which several rows can be ticked. */
  async confirmPicks() {
    await this.quickInput.getByRole('button', { name: 'OK', exact: true }).click();
  }

  /** Answers the editor's own file dialog. A folder's `path` ends in a slash. */
  async chooseFile(path: string) {
    const dialog = this.quickInput.filter({ has: this.label('..') });
    const input = dialog.locator('input[type=text]');
    await input.fill(path);
    // It drops a key that is pressed while it reads a folder.
    await eventually(async () => {
      if (await dialog.isVisible()) await input.press('Enter', { timeout: 1000 });
      await dialog.waitFor({ state: 'hidden', timeout: 2000 });
    }, 60_000);
  }

  /** Presses a button of the open modal dialog. */
  async choose(button: string) {
    await this.dialog.getByRole('button', { name: button, exact: true }).click();
  }

  notification(text: string | RegExp) {
    return this.page.locator('.notifications-toasts .notification-list-item').filter({ hasText: text });
  }

  async answerNotification(text: string | RegExp, button: string) {
    await this.notification(text).getByRole('button', { name: button, exact: true }).click();
  }

  async openSidebar() {
    await this.execute('patchbay.services.focus');
  }

  view(title: string) {
    return this.page
      .locator('.sidebar .pane')
      .filter({ has: this.page.locator(`.pane-header h3:text-is("${title}")`) });
  }

  /** Gives the sidebar's whole height to the named views. */
  async showOnly(...titles: string[]) {
    await this.openSidebar();
    for (const title of ['Services', 'Agents', 'Inspector']) {
      await this.setExpanded(this.view(title).locator('.pane-header'), titles.includes(title), 'h3');
    }
  }

  row(view: string, label: string) {
    return this.view(view)
      .getByRole('treeitem')
      .filter({ has: this.label(label) });
  }

  async expand(row: Locator) {
    await this.treesAtRest(row);
    await this.setExpanded(row, true, '.monaco-tl-twistie');
  }

  async contextMenu(row: Locator, item: string) {
    await this.treesAtRest(row);
    // A list reuses its elements, so a redraw can put another row under the click.
    await eventually(async () => {
      if (await this.page.locator('.monaco-menu').isVisible()) await this.page.keyboard.press('Escape');
      await row.click({ button: 'right' });
      await row.and(this.page.locator('.focused')).waitFor({ timeout: 2000 });
    }, 60_000);
    const entry = this.page.getByRole('menuitem', { name: item, exact: true });
    await entry.hover();
    await this.page.keyboard.press('Enter');
  }

  /** The document of the webview that holds `selector`. */
  webview(selector: string) {
    return eventually(async () => {
      for (const frame of this.page.frames()) {
        if (frame !== this.page.mainFrame() && (await frame.locator(selector).count()) > 0) return frame;
      }
      throw new Error(`No webview holds ${selector}`);
    }, 60_000);
  }

  activeText() {
    return this.evaluate((vscode) => vscode.window.activeTextEditor?.document.getText() ?? '');
  }

  clipboard() {
    return this.evaluate((vscode) => vscode.env.clipboard.readText());
  }

  async setTheme(theme: keyof typeof THEMES) {
    await this.evaluate(
      (vscode, name) => vscode.workspace.getConfiguration('workbench').update('colorTheme', name, true),
      THEMES[theme].name,
    );
    await this.page.locator(`.monaco-workbench.${THEMES[theme].className}`).waitFor();
  }

  /** Saves a picture of the window in `.cache/screenshots`. */
  async screenshot(name: string) {
    await this.page.screenshot({ path: join(ROOT, '.cache/screenshots', `${name.replaceAll(/\W+/g, '-')}.png`) });
  }

  /** Closes whatever a test left open, after taking its picture if it failed. */
  async tidy(test?: Mocha.Test) {
    if (test?.isFailed()) await this.screenshot(`failed ${test.title}`);
    await this.page.keyboard.press('Escape');
    await this.execute('notifications.clearAll');
    await this.execute('workbench.action.closeAllEditors');
  }

  /** Closes the window as a user does, so that its extensions are deactivated. */
  async close() {
    await Promise.all([this.page.waitForEvent('close'), this.page.close({ runBeforeUnload: true })]);
  }

  /**
   * When rows come or go, the editor forgets their siblings until it has loaded them again. Meanwhile it drops an
   * expansion, and runs a menu's command without its row. Nothing tells that no such change is on its way.
   */
  private async treesAtRest(row: Locator) {
    await row.waitFor();
    await this.page.evaluate(`new Promise((resolve) => {
      let timer;
      const wait = () => {
        clearTimeout(timer);
        timer = setTimeout(() => resolve(observer.disconnect()), 800);
      };
      const observer = new MutationObserver(wait);
      observer.observe(document.querySelector('.sidebar'), { childList: true, subtree: true });
      wait();
    })`);
  }

  private label(text: string) {
    const exactly = new RegExp(`^\\s*${text.replaceAll(/[^\w\s]/g, '\\$&')}\\s*$`);
    return this.page.locator('.label-name', { hasText: exactly });
  }

  private async setExpanded(element: Locator, expanded: boolean, handle: string) {
    // A click that lands in the middle of a redraw is lost.
    await eventually(async () => {
      if ((await element.getAttribute('aria-expanded')) !== String(expanded)) await element.locator(handle).click();
      await element.and(this.page.locator(`[aria-expanded="${expanded}"]`)).waitFor({ timeout: 2000 });
    });
  }
}
