import type { StdioConnection, Variables } from '../../model/connection';
import { HubError } from '../../model/errors';
import type { Service } from '../../model/service';
import { makePrivateFolder } from '../../platform/files';
import { expandTilde } from '../../platform/folders';
import { findCommand, loginVariables } from '../environment';
import type { RemoteTarget } from '../remote/target';
import type { Caller } from '../types';
import { isFolder, type Placement } from './placement';
import { learnVariables, reveal, type Secrets } from './resolve';
import { inherit, mergeVariables, readVariable } from './variables';

export interface Launch {
  /** The executable's full path. */
  file: string;
  args: string[];
  env: Variables;
  cwd: string;
}

/** Everything that connecting takes, secrets included. */
export type Destination = { transport: 'stdio'; launch: Launch } | { transport: 'http' | 'sse'; target: RemoteTarget };

export async function destinationOf(
  service: Service,
  placement: Placement,
  caller: Caller,
  secrets: Secrets,
): Promise<Destination> {
  const [connection, login] = await Promise.all([
    reveal(service, placement.definition.connection, secrets.vault),
    loginVariables(),
  ]);
  // One project's variables must not reach another's calls, whichever of them happened to start the instance.
  const own = service.sharing === 'all' ? { PATH: readVariable(caller.variables, 'PATH') } : caller.variables;
  const variables = mergeVariables([login, own]);
  if (connection.transport !== 'stdio') {
    return { transport: connection.transport, target: { service, connection, variables } };
  }
  const inherited = inherit(variables, connection);
  learnVariables(inherited, secrets.redactor);
  if (placement.project === undefined) makePrivateFolder(placement.folder);
  return { transport: 'stdio', launch: await launchOf(service, connection, inherited, placement.folder, secrets) };
}

async function launchOf(
  { slug, source }: Service,
  { command, args, env: own, cwd: chosen }: StdioConnection,
  inherited: Variables,
  folder: string,
  { redactor }: Secrets,
): Promise<Launch> {
  const refusal = (why: string): HubError => new HubError('upstream', redactor.text(`${slug} cannot start${why}`));
  const cwd = chosen ?? folder;
  if (!isFolder(cwd)) {
    throw refusal(` in ${cwd}, which is not a folder. Check the service's cwd.`);
  }
  const place = {
    ...(process.platform !== 'win32' && { PWD: cwd }),
    ...(source?.projectVariable && { [source.projectVariable]: folder }),
  };
  const env = mergeVariables([inherited, place, own]);
  const file = await findCommand(expandTilde(command), env, cwd);
  if (file === undefined) throw refusal(`: ${notFound(command, env, cwd)}`);
  return { file, args, env, cwd };
}

function notFound(command: string, env: Variables, cwd: string): string {
  const advice = /\s/.test(command)
    ? 'Put its arguments in args, not in command.'
    : 'Install it, or give its full path.';
  const where = /[\\/]/.test(command)
    ? `is not an executable file, seen from ${cwd}`
    : `was not found on the PATH ${readVariable(env, 'PATH') ?? ''}`;
  return `the command "${command}" ${where}. ${advice}`;
}
