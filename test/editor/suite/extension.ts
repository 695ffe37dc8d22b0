import assert from 'node:assert/strict';
import { readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import * as vscode from 'vscode';
import manifest from '../../../package.json';
import { ALL_COMMANDS } from '../../../src/editor/commands/all';
import { eventually } from '../../support/eventually';

describe('the extension, from inside the editor', () => {
  const folder = realpathSync(vscode.workspace.workspaceFolders![0]!.uri.fsPath);
  const registryFile = join(homedir(), '.patchbay', 'registry.json');
  const registry = () => JSON.parse(readFileSync(registryFile, 'utf8'));

  before(() => vscode.extensions.getExtension(`${manifest.publisher}.${manifest.name}`)!.activate());

  it('registers and implements exactly the commands that it declares', async () => {
    const declared = manifest.contributes.commands.map(({ command }) => command).sort();
    const registered = (await vscode.commands.getCommands()).filter((id) => /^patchbay\.\w+$/.test(id));
    assert.deepEqual(registered.sort(), declared);
    assert.deepEqual(
      Object.keys(ALL_COMMANDS)
        .map((name) => `patchbay.${name}`)
        .sort(),
      declared,
    );
  });

  it("tells the hub the workspace's folders", () =>
    eventually(() => assert.deepEqual(registry().workspaces[0].folders, [folder])));

  it("gives the editor's own MCP client the demo's tools, with no set-up", async () => {
    await vscode.commands.executeCommand('patchbay.addDemo');
    const tool = await eventually(async () => {
      await vscode.commands.executeCommand('workbench.mcp.startServer', '*', { waitForLiveTools: true });
      const found = vscode.lm.tools.find(({ name }) => name.endsWith('demo__greet'));
      assert.ok(found, `Not among ${vscode.lm.tools.map(({ name }) => name).join(', ')}`);
      return found;
    });
    const { content } = await vscode.lm.invokeTool(tool.name, {
      input: { name: 'Ada' },
      toolInvocationToken: undefined,
    });
    assert.match((content[0] as vscode.LanguageModelTextPart).value, /Hello, Ada/);
  });

  it("marks a plain-text secret in an AI tool's config, and offers the import lens", async () => {
    const uri = vscode.Uri.file(join(folder, '.mcp.json'));
    const server = { command: process.execPath, env: { API_TOKEN: 'not-a-real-token-1234567890' } };
    writeFileSync(uri.fsPath, JSON.stringify({ mcpServers: { server } }, null, 2));
    const { document } = await vscode.window.showTextDocument(uri);
    await eventually(() => {
      const secret = vscode.languages.getDiagnostics(uri).find(({ code }) => code === 'plain-secret');
      assert.match(document.getText(secret!.range), /not-a-real-token/);
    });
    const lenses = await vscode.commands.executeCommand<vscode.CodeLens[]>('vscode.executeCodeLensProvider', uri);
    assert.deepEqual(
      lenses.map(({ command }) => command?.title),
      ['Import into Patchbay'],
    );
  });

  it('completes and validates registry.json', async () => {
    await vscode.commands.executeCommand('patchbay.openRegistry');
    const editor = vscode.window.activeTextEditor!;
    const { document } = editor;
    const atStart = document.positionAt(document.getText().indexOf('{') + 1);
    await editor.edit((edit) => edit.insert(atStart, '"colour": 1,'));
    await eventually(() => {
      assert.match(vscode.languages.getDiagnostics(document.uri)[0]!.message, /colour is not allowed/);
    });

    const inService = document.positionAt(document.getText().indexOf('"slug"'));
    const { items } = await vscode.commands.executeCommand<vscode.CompletionList>(
      'vscode.executeCompletionItemProvider',
      document.uri,
      inService,
    );
    assert.ok(items.some(({ label }) => label === 'sendRoots'));
    await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
  });
});
