import type { App } from '../app';
import { reviewApprovals } from '../approvals';
import { addServiceCommands } from './add-service';
import { agentCommands } from './agents';
import { clientCommands } from './clients';
import { credentialCommands } from './credentials';
import { hubCommands } from './hub';
import { importCommands } from './import';
import { showMenu } from './menu';
import { serviceCommands } from './services';
import { type Commands, toTarget } from './targets';
import { toolCommands } from './tools';

export const ALL_COMMANDS: Commands = {
  ...addServiceCommands,
  ...agentCommands,
  ...clientCommands,
  ...credentialCommands,
  ...hubCommands,
  ...importCommands,
  ...serviceCommands,
  ...toolCommands,
  reviewApprovals,
  showMenu,
};

export async function runCommand(app: App, id: string, argument: unknown): Promise<void> {
  await ALL_COMMANDS[id.replace('patchbay.', '')]?.(app, toTarget(argument));
}
