import { Disposable, type Memento } from 'vscode';
import type { HubLink } from '../../control/link';
import type { AgentInfo, ContextCost, SessionInfo } from '../../model/control/agents';
import type { ClientInfo, ImportCandidate } from '../../model/control/clients';
import type { Status, Topic } from '../../model/control/hub';
import type { ServiceInfo } from '../../model/control/services';
import type { Approval } from '../../model/control/tools';
import { nameHash } from '../../model/slug';
import { Live } from './live';
import type { Workspace } from './workspace';

/** `cost` is missing for an agent that is pinned to other folders. */
export type AgentSummary = AgentInfo & { cost?: ContextCost };

export function isOverToolLimit({ mode, cost }: AgentSummary): boolean {
  return mode === 'full' && cost?.toolLimit !== undefined && cost.tools > cost.toolLimit;
}

const PASSED_OVER = 'passedOverServers';

/** What this window knows of the hub. Every view renders from here, so that all show the same truth. */
export class HubState implements Disposable {
  readonly status: Live<Status>;
  readonly services: Live<ServiceInfo[]>;
  readonly agents: Live<AgentSummary[]>;
  /** Without the time of their last request, which would redraw the view with every call. */
  readonly sessions: Live<SessionInfo[]>;
  readonly clients: Live<ClientInfo[]>;
  /** Servers in AI tools' configs that are new to the hub, or differ from its own, and were not passed over. */
  readonly importable: Live<ImportCandidate[]>;
  readonly approvals: Live<Approval[]>;
  private readonly answers: { topics: Topic[]; invalidate(): void }[] = [];
  private readonly subscriptions: Disposable;

  constructor(
    private readonly hub: HubLink,
    private readonly workspace: Workspace,
    private readonly memory: Memento,
    private readonly onError: (error: unknown) => void,
  ) {
    this.status = this.live(['status'], () => hub.call('hub.status', {}));
    this.services = this.live(['services', 'tools'], () => this.listServices());
    this.agents = this.live(['agents', 'tools'], () => this.listAgents());
    this.sessions = this.live(['sessions'], async () =>
      (await hub.call('session.list', {})).map((session) => ({ ...session, lastSeen: 0 })),
    );
    this.clients = this.live(['agents', 'sources'], () => hub.call('client.list', { projects: workspace.folders }));
    this.importable = this.live(['sources'], async () => {
      await hub.call('client.watch', { projects: workspace.folders });
      const { servers } = await hub.call('import.scan', workspace.places);
      const seen = new Set(memory.get<string[]>(PASSED_OVER));
      return servers.filter((server) => server.status !== 'unchanged' && !seen.has(fingerprint(server)));
    });
    this.approvals = this.live([], () => hub.call('approval.list', {}));
    let definitions: string | undefined;
    this.subscriptions = Disposable.from(
      // A scan reads every config file, so it is repeated for a change in what is registered, not in how it fares.
      this.services.watch((services) => {
        const before = definitions;
        definitions = JSON.stringify(services.map(({ connection, source }) => [connection, source]));
        if (before !== undefined && before !== definitions) this.importable.invalidate();
      }),
      new Disposable(hub.on('approvalAsked', () => this.approvals.invalidate())),
      new Disposable(hub.on('approvalSettled', () => this.approvals.invalidate())),
      new Disposable(workspace.announced.on(() => this.refresh())),
      new Disposable(hub.on('changed', ({ topics }) => this.refresh(topics))),
    );
  }

  /** Asks again for what `topics` cover, or for everything. */
  refresh(topics?: Topic[]): void {
    for (const answer of this.answers) {
      if (!topics || answer.topics.some((topic) => topics.includes(topic))) answer.invalidate();
    }
  }

  async listServices(): Promise<ServiceInfo[]> {
    await this.workspace.known;
    const services = await this.hub.call('service.list', this.workspace.viewpoint);
    // No view shows running calls, and a count that never rests would redraw them all the time.
    for (const instance of services.flatMap(({ health }) => health.instances)) instance.runningCalls = 0;
    return services.sort((a, b) => a.slug.localeCompare(b.slug));
  }

  async listAgents(): Promise<AgentSummary[]> {
    await this.workspace.known;
    const costOf = (agent: string): Promise<ContextCost | undefined> =>
      this.hub.call('agent.cost', { ...this.workspace.viewpoint, agent }).catch(() => undefined);
    const agents = await this.hub.call('agent.list', {});
    return Promise.all(agents.map(async (agent) => ({ ...agent, cost: await costOf(agent.id) })));
  }

  /** The user saw these and left them out, so they no longer count as news unless they change. */
  async passOver(servers: ImportCandidate[]): Promise<void> {
    const seen = new Set([...this.memory.get<string[]>(PASSED_OVER, []), ...servers.map(fingerprint)]);
    await this.memory.update(PASSED_OVER, [...seen]);
    this.importable.invalidate();
  }

  dispose(): void {
    this.subscriptions.dispose();
  }

  private live<Value>(topics: Topic[], ask: () => Promise<Value>): Live<Value> {
    const live = new Live(() => this.workspace.known.then(ask), this.onError);
    this.answers.push({ topics, invalidate: () => live.invalidate() });
    return live;
  }
}

function fingerprint({ key, summary }: ImportCandidate): string {
  return nameHash(key + summary);
}
