import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { chromium } from 'playwright-core';
import { eventually } from '../../support/eventually';
import { scratchFolder } from '../../support/scratch-home';
import { browserPath, codeServer, installedExtensions } from './install';
import { Workbench } from './workbench';

const SETTINGS = {
  'workbench.startupEditor': 'none',
  'workbench.quickOpen.closeOnFocusLost': false,
  'workbench.colorTheme': 'Dark Modern',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'workbench.tips.enabled': false,
  'workbench.reduceMotion': 'on',
  'workbench.welcomePage.walkthroughs.openOnInstall': false,
  'security.workspace.trust.startupPrompt': 'never',
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'json.schemaDownload.enable': false,
  'git.enabled': false,
};

export interface EditorOptions {
  settings?: Record<string, unknown>;
  variables?: Record<string, string | undefined>;
  /** Turns Workspace Trust on, so that every folder opens untrusted. */
  workspaceTrust?: boolean;
  viewport?: { width: number; height: number };
  deviceScaleFactor?: number;
}

export type Editor = Awaited<ReturnType<typeof startEditor>>;

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

/** code-server with the packaged extension and a browser for its windows, in a home folder of their own. */
export async function startEditor(options: EditorOptions = {}) {
  const home = scratchFolder('user');
  const write = (path: string, content: string | object) => {
    const file = join(home, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content, null, 2));
    return file;
  };
  write('.editor/User/settings.json', { ...SETTINGS, ...options.settings });

  const { node, entry, path } = codeServer();
  const extensions = installedExtensions();
  const authority = `127.0.0.1:${await freePort()}`;
  const variables = { ...process.env, HOME: home, PATH: path, PATCHBAY_PORT: '0', ...options.variables };
  const flags = [
    ['--auth', 'none', '--bind-addr', authority, '--disable-telemetry', '--disable-update-check'],
    ['--user-data-dir', join(home, '.editor'), '--extensions-dir', extensions],
    options.workspaceTrust ? [] : ['--disable-workspace-trust'],
  ].flat();
  // In a process group of its own, so that its extension hosts end with it.
  const server = spawn(node, [entry, ...flags], {
    env: { ...variables, EXTENSIONS_GALLERY: '{}' },
    detached: true,
    stdio: 'ignore',
  });
  const stopServer = () => void process.kill(-server.pid!, 'SIGKILL');
  process.once('exit', stopServer);

  const browser = await chromium.launch({ executablePath: browserPath(), args: ['--disable-gpu', '--disable-quic'] });
  const context = await browser.newContext({
    viewport: options.viewport ?? { width: 1280, height: 800 },
    deviceScaleFactor: options.deviceScaleFactor,
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  context.setDefaultTimeout(30_000);
  await eventually(() => fetch(`http://${authority}/healthz`), 60_000);

  const owned: { close(): unknown }[] = [];
  const windows: Workbench[] = [];

  /** Opens a window on `folder`, or on a `.code-workspace` file whose first folder it is. */
  async function openPage(folder: string, workspaceFile?: string) {
    const page = await context.newPage();
    const query = new URLSearchParams(workspaceFile ? { workspace: workspaceFile } : { folder });
    await page.goto(`http://${authority}/?${query.toString()}`);
    const window = new Workbench(page, join(home, `${basename(folder)}.sock`));
    windows.push(window);
    return window;
  }

  return {
    /** The user's home folder, and the hub's state folder in it. */
    home,
    stateHome: join(home, '.patchbay'),
    variables,
    authority,
    context,
    /** Writes a file under the home folder, as JSON unless it is text, and gives its path. */
    write,

    project(name: string) {
      const folder = join(home, name);
      mkdirSync(folder, { recursive: true });
      return folder;
    },

    openPage,

    /** Opens a window, and waits until Patchbay is ready in it. */
    async openWindow(folder: string, workspaceFile?: string) {
      const window = await openPage(folder, workspaceFile);
      await window.ready();
      return window;
    },

    /** Closes `resource` before the editor, the latest first. */
    own<Resource extends { close(): unknown }>(resource: Resource) {
      owned.unshift(resource);
      return resource;
    },

    openWindows: () => windows.filter(({ page }) => !page.isClosed()),

    async close() {
      for (const resource of owned) await resource.close();
      await browser.close();
      process.off('exit', stopServer);
      stopServer();
    },
  };
}

/** Gives the enclosing `describe` one editor, which `setUp` prepares. Its windows are tidied after each test. */
export function useEditor(options: EditorOptions, setUp: (editor: Editor) => Promise<void>) {
  let editor: Editor | undefined;
  before(async () => setUp((editor = await startEditor(options))));
  afterEach(async function () {
    for (const window of editor!.openWindows()) await window.tidy(this.currentTest);
  });
  after(() => editor?.close());
}
