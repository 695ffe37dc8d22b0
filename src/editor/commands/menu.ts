import { commands } from 'vscode';
import type { App } from '../app';
import { count } from '../text';
import { type Choice, pickOne } from '../ui/prompts';

/** What a click on the status item offers. Anything that needs attention comes first. */
export async function showMenu({ hub, state }: App): Promise<void> {
  const status = state.status.value;
  const approvals = state.approvals.value?.length ?? 0;
  const changes = state.services.value?.reduce((sum, { changedTools }) => sum + changedTools, 0) ?? 0;
  const importable = state.importable.value?.length ?? 0;
  const entry = (icon: string, label: string, value: string): Choice<string> => ({ icon, label, value });

  const entries = [
    hub.state.state === 'failed' && entry('refresh', 'Try to Start the Hub Again', 'refresh'),
    hub.state.state !== 'attached' && entry('output', 'Show Hub Log', 'showHubLog'),
    status?.stopped && entry('debug-start', 'Resume All Agents', 'resumeAll'),
    approvals > 0 && entry('question', `Approve ${count(approvals, 'Waiting Call')}`, 'reviewApprovals'),
    status?.endpoint.state === 'failed' && entry('error', 'Move to a Free Port', 'movePort'),
    changes > 0 && entry('diff', `Review ${count(changes, 'Changed Tool')}`, 'reviewChanges'),
    entry('server', 'Show Services', 'services.focus'),
    entry('pulse', 'Open Inspector', 'openInspector'),
    entry('law', 'Open Policy', 'openPolicy'),
    {
      ...entry('desktop-download', 'Import MCP Servers', 'import'),
      description: importable > 0 ? `${importable} found` : '',
    },
    entry('add', 'Add Service', 'addService'),
    entry('plug', 'Connect an AI Tool', 'connect'),
    entry('checklist', 'Run Doctor', 'doctor'),
    !status?.stopped && entry('stop-circle', 'Stop All Agents', 'stopAll'),
  ].filter((choice) => typeof choice === 'object');
  await commands.executeCommand(`patchbay.${await pickOne('Patchbay', entries)}`);
}
