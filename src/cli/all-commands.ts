import { addAgentCommands } from './commands/agent';
import { addApprovalCommands } from './commands/approvals';
import { addAuditCommands } from './commands/audit';
import { addCallCommands } from './commands/call';
import { addCatalogCommands } from './commands/catalog';
import { addClientCommands } from './commands/client';
import { addDoctorCommand } from './commands/doctor';
import { addHubCommands } from './commands/hub';
import { addImportCommand } from './commands/import';
import { addSecretCommands } from './commands/secret';
import { addServeCommand } from './commands/serve';
import { addServiceCommands } from './commands/service';
import { addSettingsCommands } from './commands/settings';
import { addToolCommands } from './commands/tool';
import { addTrafficCommands } from './commands/traffic';
import { runProgram, type CommandGroups } from './program';

// The entry of dist/commands.js.

const GROUPS: CommandGroups = {
  'Servers:': [addImportCommand, addCatalogCommands, addServiceCommands, addSecretCommands],
  'Tools:': [addToolCommands, addCallCommands],
  'AI tools and agents:': [addClientCommands, addAgentCommands, addApprovalCommands],
  'Activity:': [addAuditCommands, addTrafficCommands],
  'The hub:': [addServeCommand, addHubCommands, addDoctorCommand, addSettingsCommands],
};

export function run(args: string[]): Promise<never> {
  return runProgram(GROUPS, args);
}
