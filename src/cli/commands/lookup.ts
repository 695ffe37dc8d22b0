import type { Command } from 'commander';
import type { AgentInfo } from '../../model/control/agents';
import type { ServiceInfo } from '../../model/control/services';
import { HubError } from '../../model/errors';
import { serviceRef } from '../arguments';
import type { Session } from '../session';

/** A subcommand whose first argument names a service. */
export function serviceCommand(group: Command, name: string, description: string): Command {
  return group.command(name).description(description).argument('<service>', 'its slug or id');
}

/** The working directory settles a slug that several projects use. */
export function findService(cli: Session, service: string): Promise<ServiceInfo> {
  return cli.call('service.get', serviceRef(service));
}

export async function findAgent(cli: Session, idOrName: string): Promise<AgentInfo> {
  const agents = await cli.call('agent.list', {});
  const agent = agents.find(({ id }) => id === idOrName) ?? agents.find(({ name }) => name === idOrName);
  if (agent) return agent;
  throw new HubError('not-found', `There is no agent "${idOrName}". See them with: patchbay agent list`);
}
