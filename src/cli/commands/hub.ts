import type { Command } from 'commander';
import { describeHost } from '../../control/host-names';
import type { EndpointState, Status } from '../../model/control/hub';
import { HubError } from '../../model/errors';
import { wholeNumber } from '../arguments';
import type { Session } from '../session';
import { problemLine, shortPath } from '../terminal/format';
import { details } from '../terminal/table';
import { bad, dim, good, hint, type Line, type Span } from '../terminal/text';

export function addHubCommands(program: Command, cli: Session): void {
  program
    .command('status')
    .description('show where the hub runs and what it holds')
    .action(async () => {
      const status = await cli.call('hub.status', {});
      cli.report(status, [...statusLines(status), ...status.problems.map(problemLine)]);
    });

  program
    .command('stop')
    .description('refuse every call from every agent, until resumed')
    .action(async () => {
      const { stopped } = await cli.call('settings.update', { stopped: true });
      cli.report({ stopped }, [hint('Every call is now refused. To undo this', 'resume')]);
    });

  program
    .command('resume')
    .description('take calls again')
    .action(async () => {
      const { stopped } = await cli.call('settings.update', { stopped: false });
      cli.report({ stopped }, ['The hub takes calls again.']);
    });

  program
    .command('port')
    .description('change the HTTP port')
    .command('move')
    .description('move to another port, and update the AI tools that are connected over HTTP')
    .argument('[port]', 'default: a free one', wholeNumber(1, 65535))
    .action(async (port: number | undefined) => {
      const moved = await cli.call('hub.movePort', { port });
      if (moved.endpoint.state === 'failed') throw new HubError('unavailable', moved.endpoint.message);
      cli.report(moved, [`The hub's port is now ${moved.endpoint.port}.`, ...moved.problems.map(problemLine)]);
    });
}

function statusLines(status: Status): Line[] {
  const { host, endpoint, stopped, services, enabledServices } = status;
  const idle = host === 'command';
  return details({
    Hub: idle
      ? 'not running: an editor window, a bridge or `patchbay serve` starts it'
      : `running in ${describeHost(status)}`,
    Endpoint: endpointText(endpoint),
    Calls: stopped ? bad('all refused, until `patchbay resume`') : undefined,
    Services: services === enabledServices ? services : `${enabledServices} of ${services} enabled`,
    Agents: status.agents,
    Sessions: idle ? undefined : status.sessions,
    Processes: idle ? undefined : status.processes,
    State: shortPath(status.home),
  });
}

function endpointText(endpoint: EndpointState): Span {
  if (endpoint.state === 'listening') return good(endpoint.url);
  return endpoint.state === 'failed'
    ? bad(`${endpoint.message} Run: patchbay port move`)
    : dim(`not listening (port ${endpoint.port})`);
}
