import { env } from 'vscode';
import { EDITOR_AGENT_ID, type AgentPolicy } from '../../model/agent';
import type { App } from '../app';
import type { AgentSummary } from '../hub/state';
import { count, dotted, shorten, tokens } from '../text';
import { command, confirm, notify, withProgress } from '../ui/messages';
import { askText, pickMany, pickOne } from '../ui/prompts';
import { type Commands, onAgent, pickFolders } from './targets';

export const agentCommands: Commands = {
  addAgent,
  setAgentMode: onAgent({ title: 'Set Agent Mode' }, setMode),
  pinTools: onAgent({ title: 'Pin Tools for Search Mode' }, pinTools),
  limitAgent: onAgent({ title: 'Set Agent Limits' }, setLimits),

  stopAgent: onAgent(
    { title: 'Stop Agent', only: [({ stopped }) => !stopped, 'Every agent is stopped.'] },
    (app, agent) => updateAgent(app, agent, { stopped: true }),
  ),

  resumeAgent: onAgent(
    { title: 'Resume Agent', only: [({ stopped }) => stopped, 'No agent is stopped.'] },
    (app, agent) => updateAgent(app, agent, { stopped: false }),
  ),

  pinAgent: onAgent({ title: 'Pin Agent to Folders' }, async (app, agent) => {
    const hint = 'With no folder ticked, it may work anywhere';
    await updateAgent(app, agent, { folders: await pickFolders(app, `Folders of ${agent.name}`, agent.folders, hint) });
  }),

  forgetApprovals: onAgent(
    { title: 'Forget Approvals', only: [({ approved }) => approved.length > 0, 'No call was approved for always.'] },
    (app, agent) => updateAgent(app, agent, { approved: [] }),
  ),

  rotateToken: onAgent(
    { title: 'Rotate Token', only: [({ hasToken }) => hasToken, 'No agent has a token. The bridge needs none.'] },
    async ({ hub }, { id, name }) => {
      const detail = 'The old token stops working at once. An AI tool that Patchbay connected gets the new one.';
      await confirm(`Give ${name} a new token?`, detail, 'Rotate');
      offerToken(name, (await hub.call('agent.rotate', { agent: id })).token);
    },
  ),

  removeAgent: onAgent(
    { title: 'Remove Agent', only: [({ id }) => id !== EDITOR_AGENT_ID, "There is only the editor's own chat."] },
    removeAgent,
  ),
};

/** `null` restores a default. */
function updateAgent(
  { hub }: App,
  { id }: AgentSummary,
  changes: { [Field in keyof AgentPolicy]?: AgentPolicy[Field] | null },
): Promise<unknown> {
  return hub.call('agent.update', { agent: id, changes });
}

async function addAgent({ hub }: App): Promise<void> {
  const name = await askText('Add Agent', 'A name for the script or tool that will call the hub.');
  const patterns = await askText(`What may ${name} call?`, 'Patterns such as *, github.* or github.get_*', {
    value: '*',
  });
  offerToken(name, (await hub.call('agent.add', { name, allow: patterns.split(/[\s,]+/).filter(Boolean) })).token);
}

async function removeAgent({ hub, workspace }: App, { id, name }: AgentSummary): Promise<void> {
  const clients = await hub.call('client.list', { projects: workspace.folders });
  const client = clients.find(({ connection }) => connection?.agent === id);
  if (client) {
    const message = `${client.name} is connected as this agent. Disconnecting it restores its config and removes the agent.`;
    return notify('info', message, { Disconnect: command('disconnect', { client: client.id }) });
  }
  await confirm(`Remove the agent ${name}?`, 'Its token stops working, and its rules are deleted.', 'Remove');
  await hub.call('agent.remove', { agent: id });
}

function offerToken(name: string, token: string): void {
  notify('info', `${name} has a new token. It can be copied only now.`, {
    'Copy Token': () => env.clipboard.writeText(token),
  });
}

async function setMode(app: App, agent: AgentSummary): Promise<void> {
  const { name, cost, mode: current } = agent;
  const limit = cost?.toolLimit !== undefined && ` It accepts at most ${cost.toolLimit}.`;
  const mode = await pickOne<AgentPolicy['mode']>(`How ${name} sees its tools`, [
    {
      label: 'Full',
      value: 'full',
      icon: 'list-flat',
      description: dotted(cost && tokens(cost.fullTokens), current === 'full' && 'current'),
      detail: `Lists ${cost ? count(cost.tools, 'tool') : 'every tool'} in the model's context.${limit || ''}`,
    },
    {
      label: 'Search',
      value: 'search',
      icon: 'search',
      description: dotted(cost && tokens(cost.searchTokens), current === 'search' && 'current'),
      detail: 'Lists search_tools, call_tool and the tools that you pin.',
    },
  ]);
  await updateAgent(app, agent, { mode });
}

async function pinTools(app: App, agent: AgentSummary): Promise<void> {
  const listed = await withProgress('Listing tools', (signal) =>
    app.hub.call('tool.list', { ...app.workspace.viewpoint, agent: agent.id }, signal),
  );
  const descriptions = new Map(
    listed
      .filter(({ verdict }) => verdict.action !== 'deny')
      .map(({ server, tool, definition }) => [`${server}.${tool}`, shorten(definition.description ?? '', 200)]),
  );
  // Patterns, and tools of other projects, are pinned too and must not be lost.
  const choices = [...new Set([...agent.pinnedTools, ...descriptions.keys()])].map((name) => ({
    label: name,
    value: name,
    description: descriptions.get(name),
    picked: agent.pinnedTools.includes(name),
  }));
  const pinnedTools = await pickMany(`Tools pinned for ${agent.name}`, choices, 'These stay listed in search mode');
  await updateAgent(app, agent, { pinnedTools });
}

async function setLimits(app: App, agent: AgentSummary): Promise<void> {
  const ask = async (period: string, current: number | undefined): Promise<number | null> => {
    const text = await askText(`Calls per ${period} for ${agent.name}`, 'Leave it empty for no limit.', {
      value: current?.toString(),
      validateInput: (value) => (/^\s*([1-9]\d*)?\s*$/.test(value) ? undefined : 'Enter a whole number above 0.'),
    });
    return text ? Number(text) : null;
  };
  const callsPerMinute = await ask('minute', agent.callsPerMinute);
  await updateAgent(app, agent, { callsPerMinute, callsPerDay: await ask('day', agent.callsPerDay) });
}
