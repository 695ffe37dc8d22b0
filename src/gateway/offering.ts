import type { Agent, Verdict } from '../model/agent';
import type { Catalog, Prompt, Tool } from '../model/mcp';
import type { Service } from '../model/service';
import { deniesNoTool, judge, judgeWholeService } from './policy';
import { publish, type Publication, type Published } from './publication';

export interface OfferingBasis {
  agent: Agent;
  service: Service;
  catalog: Catalog;
  prefix: string;
  /** Whether tools keep their own names, as on a service's own endpoint. */
  bare: boolean;
  held: ReadonlySet<string>;
}

/** One service's catalog as one agent gets it. */
export class Offering {
  readonly publication: Publication;
  /** Whether the agent gets prompts and resources too. */
  readonly whole: boolean;
  private visible: Published<Tool>[] | undefined;

  constructor(readonly basis: OfferingBasis) {
    this.publication = publish(basis.catalog, basis.bare ? undefined : basis.prefix);
    this.whole = judgeWholeService(basis.agent, basis.service).action !== 'deny';
  }

  restsOn({ agent, service, catalog, prefix, held }: OfferingBasis): boolean {
    const { basis } = this;
    return (
      basis.catalog === catalog &&
      basis.service === service &&
      basis.agent === agent &&
      basis.prefix === prefix &&
      basis.held === held
    );
  }

  /** The same array for every agent that may see all of them. */
  get tools(): Published<Tool>[] {
    if (!this.visible) {
      const all = this.publication.tools.entries;
      const { agent, service, held } = this.basis;
      const unrestricted = held.size === 0 && deniesNoTool(agent, service);
      const allowed = unrestricted ? all : all.filter(({ own }) => this.verdict(own).action !== 'deny');
      this.visible = allowed.length === all.length ? all : allowed;
    }
    return this.visible;
  }

  get servesResources(): boolean {
    return this.whole && Boolean(this.basis.catalog.capabilities.resources);
  }

  get prompts(): Published<Prompt>[] {
    return this.whole ? this.publication.prompts.entries : [];
  }

  verdict(definition: Tool, agent: Agent = this.basis.agent): Verdict {
    const { service, catalog, held } = this.basis;
    const tool = definition.name;
    // Under the slug, whatever prefix is shown, so that a rule means the same on every route and for any roots.
    const published = publish(catalog, service.slug).tools.byOwnName.get(tool)?.shown.name;
    return judge(agent, service, {
      tool,
      publishedTool: published?.slice(service.slug.length + 2),
      definition,
      held: held.has(tool),
    });
  }
}
