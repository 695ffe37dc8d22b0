import { basename } from 'node:path';
import { EDITOR_AGENT_ID } from '../../model/agent';
import type { SessionInfo } from '../../model/control/agents';
import type { ClientInfo } from '../../model/control/clients';
import type { App } from '../app';
import { type AgentSummary, isOverToolLimit } from '../hub/state';
import { agentDetails, agentSummary, costInBothModes, ROOT_ORIGINS, tildify } from '../labels';
import { count, dotted, lines, shorten } from '../text';
import { group, type Node, WARNING } from './tree';

export function agentRows(app: App): Node[] {
  const { agents, clients } = app.state;
  const unconnected = (clients.value ?? []).filter(({ found, connection }) => found && !connection);
  return [
    ...(agents.value ?? []).map((agent) => agentNode(app, agent)),
    ...group({ id: 'not-connected', label: 'Not Connected', expanded: true }, unconnected.map(clientNode)),
  ];
}

function clientNode({ id, name, configFile }: ClientInfo): Node {
  return {
    id: `client/${id}`,
    client: id,
    label: name,
    description: tildify(configFile),
    tooltip: lines(`${name} is on this machine, but does not use Patchbay yet.`, tildify(configFile)),
    icon: 'debug-disconnect',
    traits: ['client'],
  };
}

function agentNode(app: App, agent: AgentSummary): Node {
  const id = `agent/${agent.id}`;
  const client = app.state.clients.value?.find(({ connection }) => connection?.agent === agent.id);
  const sessions = (app.state.sessions.value ?? []).filter((session) => session.agent === agent.id);
  const warnings = warningsOf(agent, client);
  const isChat = agent.id === EDITOR_AGENT_ID;
  const look = { icon: isChat ? 'comment-discussion' : client ? 'plug' : 'robot' };
  return {
    id,
    agent: agent.id,
    client: client?.id,
    label: client?.name ?? agent.name,
    description: dotted(agentSummary(agent), sessions.length > 0 && count(sessions.length, 'session')),
    tooltip: lines(agentDetails(agent), client && `Connected in ${tildify(client.configFile)}`),
    ...(agent.stopped ? { icon: 'stop-circle', color: 'list.errorForeground' } : warnings.length > 0 ? WARNING : look),
    traits: [
      'agent',
      agent.stopped ? 'stopped' : 'active',
      agent.approved.length > 0 && 'approved',
      agent.hasToken && 'token',
      client ? 'connected' : !isChat && 'removable',
    ],
    children: () => [
      ...warnings.map((warning, index) => ({ id: `${id}/warning/${index}`, ...WARNING, ...warning })),
      ...sessions.map((session, index) => sessionNode(`${id}/session/${index}`, session)),
      ...offerNodes(app, agent),
    ],
  };
}

function warningsOf(agent: AgentSummary, client: ClientInfo | undefined): Omit<Node, 'id'>[] {
  const bypassed = (client?.bypassed ?? []).map(({ slug, file }) => ({
    label: `${slug} bypasses Patchbay`,
    description: tildify(file),
    tooltip: `${tildify(file)} also names ${slug}, so it can be called past the hub's policy and audit.`,
    file,
    command: 'openConfig',
  }));
  const overLimit = {
    label: `Over its limit of ${agent.cost?.toolLimit} tools`,
    description: 'use search mode',
    agent: agent.id,
    command: 'setAgentMode',
  };
  return isOverToolLimit(agent) ? [overLimit, ...bypassed] : bypassed;
}

function sessionNode(id: string, { roots, rootOrigin, via, clientName, protocolVersion }: SessionInfo): Node {
  return {
    id,
    label: roots.map((root) => basename(root)).join(', ') || 'No folder',
    description: ROOT_ORIGINS[rootOrigin],
    tooltip: lines(
      ...roots.map(tildify),
      ROOT_ORIGINS[rootOrigin],
      dotted(clientName, `over ${via === 'http' ? 'HTTP' : 'the bridge'}`, protocolVersion),
    ),
    icon: 'pulse',
  };
}

function offerNodes({ hub, workspace }: App, { id: agent, cost }: AgentSummary): Node[] {
  if (!cost) return [];
  const id = `agent/${agent}/tools`;
  const children = async (): Promise<Node[]> => {
    const { tools, failures } = await hub.call('tool.offer', { ...workspace.viewpoint, agent });
    return [
      ...failures.map(({ server, message }) => ({
        id: `${id}/failed/${server}`,
        label: server,
        description: message,
        tooltip: message,
        ...WARNING,
      })),
      ...tools.map(({ name, description }) => ({
        id: `${id}/${name}`,
        label: name,
        tooltip: lines(name, description && shorten(description, 1000)),
      })),
    ];
  };
  const description = costInBothModes(cost);
  const tooltip = lines('What this agent sees in this workspace', description);
  return [{ id, label: 'Tools', description, tooltip, icon: 'tools', children }];
}
