import assert from 'node:assert/strict';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { HubLink } from '../../../src/control/link';
import { eventually } from '../../support/eventually';
import type { Editor } from './editor';
import { ROOT } from './install';
import type { Workbench } from './workbench';

/** Reaches the hub as the CLI does, to set up what a test is not about and to see what a click did. */
export async function attachToHub(editor: Editor) {
  const hub = new HubLink({ home: editor.stateHome, distFolder: join(ROOT, 'dist'), host: 'command' });
  await hub.start();
  return editor.own(hub);
}

/** The 1.x SDK client, on an entry as Copy Client Config gives it. */
export async function connectClient({ url, headers }: { url: string; headers: Record<string, string> }) {
  const client = new Client({ name: 'test-client', version: '1.0.0' });
  // The SDK gives every request the same signal, on which fetch leaves a listener until the request is collected.
  const fetchAlone = (input, init) => fetch(input, { ...init, signal: AbortSignal.any([init.signal]) });
  await client.connect(
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers }, fetch: fetchAlone }),
  );
  return client;
}

/** Runs Copy Client Config for the window's workspace, and gives the entry from the clipboard. */
export async function copyEntry(window: Workbench) {
  await window.palette('Patchbay: Copy Client Config');
  await window.pick('Any MCP Client');
  await window.pick('This Workspace');
  await window.notification('Copied an entry').waitFor();
  return JSON.parse(await window.clipboard()).mcpServers.hub;
}

/** A new agent that may call everything, and its client. */
export async function connectAgent(hub: HubLink, name: string) {
  const { token } = await hub.call('agent.add', { name, allow: ['*'] });
  const { endpoint } = await hub.call('hub.status', {});
  assert.equal(endpoint.state, 'listening');
  return connectClient({ url: endpoint.url, headers: { Authorization: `Bearer ${token}` } });
}

/** A call's text or, if it was refused in either of MCP's two ways, the reason after "refused: ". */
export async function callText(client: Client, name: string, args: Record<string, unknown> = {}) {
  try {
    const { content, isError } = await client.callTool({ name, arguments: args });
    return `${isError ? 'refused: ' : ''}${(content as { text: string }[])[0]?.text}`;
  } catch (error) {
    return `refused: ${String(error)}`;
  }
}

export async function toolNames(client: Client) {
  return (await client.listTools()).tools.map(({ name }) => name);
}

/** The hub's tools as VS Code's own MCP client lists them, without its prefix. */
export function chatTools(window: Workbench) {
  return window.evaluate(async (vscode) => {
    await vscode.commands.executeCommand('workbench.mcp.startServer', '*', { waitForLiveTools: true });
    return vscode.lm.tools.flatMap(({ name }) => /^mcp_[^_]+_(.*)/.exec(name)?.[1] ?? []);
  });
}

/** Calls a tool through VS Code's own MCP client, once that lists it. */
export async function callInChat(window: Workbench, tool: string, input: object) {
  await eventually(async () => assert.ok((await chatTools(window)).includes(tool)));
  return window.evaluate(
    async (vscode, { tool, input }) => {
      const { name } = vscode.lm.tools.find(({ name }) => name.endsWith(`_${tool}`))!;
      const { content } = await vscode.lm.invokeTool(name, { input, toolInvocationToken: undefined });
      return (content[0] as { value: string }).value;
    },
    { tool, input },
  );
}
