import { agentSchema, OWNER_AGENT_ID, type Agent } from '../model/agent';
import { HubError, UNCOMPILED } from '../model/errors';
import type { Registry } from '../model/registry';
import { Identities } from './identity';
import { covers, notListed, outOfScope, Refusal } from './policy';
import { Scopes } from './scope';
import type { Windows } from './windows';

const OWNER: Agent = agentSchema.parse({ id: OWNER_AGENT_ID, name: 'You', allow: ['*'] }, UNCOMPILED);

/** The registry and the windows at one moment, indexed. It is replaced, never changed, so views can compare it. */
export class State {
  readonly identities: Identities;
  private readonly agents: Map<string, Agent>;
  private indexedScopes: Scopes | undefined;

  constructor(
    readonly registry: Registry,
    readonly windows: Windows,
  ) {
    this.identities = new Identities(registry, windows.all);
    this.agents = new Map([...registry.agents, OWNER].map((agent) => [agent.id, agent]));
  }

  /** Made on first use, as it reads the file system. */
  get scopes(): Scopes {
    return (this.indexedScopes ??= new Scopes(this.registry));
  }

  hasAgent(id: string): boolean {
    return this.agents.has(id);
  }

  /** Refuses a name for a service's own endpoint that cannot mean anything to this agent, in any folder. */
  assertKnownTo(agentId: string, prefix: string): void {
    const agent = this.agent(agentId);
    // Where several roots bring the same slug, the prefix is the slug with a suffix.
    const meant = this.registry.services.filter(({ slug }) => prefix === slug || prefix.startsWith(`${slug}-`));
    if (meant.some(({ slug, scopes }) => covers(agent, slug) && (slug === prefix || scopes.length > 0))) return;
    throw new Refusal(covers(agent, prefix) ? outOfScope(prefix) : notListed(agent, prefix));
  }

  agent(id: string): Agent {
    const agent = this.agents.get(id);
    if (!agent) throw new HubError('unauthorized', `The agent "${id}" has been removed from Patchbay.`);
    return agent;
  }
}
