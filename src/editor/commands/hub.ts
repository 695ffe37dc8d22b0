import { createWriteStream, existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import { commands, env, Uri, window } from 'vscode';
import { logFile } from '../../control/hub-log';
import type { Check } from '../../model/control/hub';
import { HubError } from '../../model/errors';
import { stateHome } from '../../platform/state-home';
import type { App } from '../app';
import { workspaceEndpoint } from '../chat';
import { count, dotted, lines } from '../text';
import { answered, confirm, mention, notify, reportProblems, withProgress } from '../ui/messages';
import { askText, pickOne } from '../ui/prompts';
import type { Commands } from './targets';

export const hubCommands: Commands = {
  doctor,
  exportAudit,
  openWalkthrough,
  setTokenlessAgent,
  stopAll: ({ hub }) => hub.call('settings.update', { stopped: true }),
  resumeAll: ({ hub }) => hub.call('settings.update', { stopped: false }),
  refresh: ({ hub, state }) => (hub.state.state === 'failed' ? hub.retry() : state.refresh()),
  openInspector: ({ webviews }) => webviews.openInspector(),
  openPolicy: ({ webviews }, { service }) => webviews.openPolicy({ service }),

  // These two must work while the hub does not.
  openRegistry: () => window.showTextDocument(Uri.file(join(stateHome(), 'registry.json'))),
  showHubLog: ({ log }) => {
    const file = logFile(stateHome());
    return existsSync(file) ? window.showTextDocument(Uri.file(file)) : log.show();
  },

  copyEndpoint: async ({ hub, workspace }) => {
    const url = workspaceEndpoint((await hub.call('hub.status', {})).endpoint, workspace.id);
    if (!url) throw new HubError('unavailable', 'The hub has no port. Run "Patchbay: Move to a Free Port".');
    await env.clipboard.writeText(url);
    mention(`Copied ${url}`);
  },

  movePort: (app) => movePort(app),

  choosePort: async (app) => {
    const port = await askText('Change Port', 'AI tools that Patchbay connected over HTTP are updated.', {
      value: app.state.status.value?.endpoint.port.toString(),
      validateInput: (value) =>
        /^\d+$/.test(value) && +value >= 1 && +value <= 65535 ? undefined : 'From 1 to 65535.',
    });
    await movePort(app, Number(port));
  },
};

async function movePort({ hub, documents }: App, port?: number): Promise<void> {
  const { endpoint, problems } = await hub.call('hub.movePort', { port });
  if (endpoint.state === 'failed') throw new HubError('conflict', endpoint.message);
  notify('info', `The hub now listens on port ${endpoint.port}. Entries that you pasted by hand need the new port.`);
  reportProblems(documents, problems);
}

async function openWalkthrough({ context }: App): Promise<void> {
  const id = `${context.extension.id}#start`;
  // The editor reads extensions' walkthroughs only once something uses them, and until then opens its own page in their
  // place. Resetting a step that does not exist is such a use, and changes nothing.
  await commands.executeCommand('welcome.markStepIncomplete', `${id}#none`).then(undefined, () => {});
  await commands.executeCommand('workbench.action.openWalkthrough', id);
}

const MARKS: Record<Check['status'], string> = { ok: '[ok]     ', warning: '[warning]', failed: '[error]  ' };

async function doctor({ hub, workspace, documents }: App): Promise<void> {
  const checks = await withProgress('Checking Patchbay', (signal) =>
    hub.call('hub.doctor', { root: workspace.folders[0] }, signal).catch((error: unknown): Check[] => {
      // Other commands send the user here when the hub is down, so that is a finding and not one more error.
      if (hub.state.state !== 'failed') throw error;
      return [{ status: 'failed', name: 'Hub', detail: hub.state.message, fix: 'Then run "Patchbay: Refresh".' }];
    }),
  );
  const faults = checks.filter(({ status }) => status !== 'ok');
  const report = [...faults, ...checks.filter(({ status }) => status === 'ok')].map(({ status, name, detail, fix }) =>
    lines(`${MARKS[status]} ${name}: ${detail}`, fix && `          Fix: ${fix}`),
  );
  const verdict = faults.length > 0 ? `${count(faults.length, 'thing')} to look at.` : 'Everything is in order.';
  await documents.show({ name: 'Patchbay doctor.log', text: `${verdict}\n\n${report.join('\n')}\n` });
}

async function exportAudit({ hub }: App): Promise<void> {
  const title = 'Export Audit Log';
  const format = await pickOne(title, [
    { label: 'CSV', value: 'csv' as const },
    { label: 'JSON', value: 'json' as const },
    { label: 'JSON Lines', value: 'jsonl' as const },
  ]);
  const defaultUri = Uri.file(join(homedir(), `patchbay-audit.${format}`));
  const file = answered(await window.showSaveDialog({ title, defaultUri }));
  await withProgress('Exporting the audit log', async (signal) => {
    const audit = await import('../../activity/audit-export');
    await hub.call('audit.flush', {});
    const output = createWriteStream(file.fsPath, { mode: 0o600, signal });
    await audit.exportAudit(stateHome(), {}, format, output);
    await finished(output.end());
  });
  notify('info', `Exported the audit log to ${file.fsPath}.`, { Open: () => window.showTextDocument(file) });
}

async function setTokenlessAgent({ hub }: App): Promise<void> {
  const agents = await hub.call('agent.list', {});
  const { tokenlessAgent } = await hub.call('settings.get', {});
  const current = (id: string | undefined): string | false => id === tokenlessAgent && 'current';
  const agent = await pickOne('Requests Without a Token', [
    { label: 'Refuse Them', value: undefined, icon: 'shield', description: dotted('The default', current(undefined)) },
    ...agents.map((value) => ({
      label: value.name,
      value,
      description: dotted(current(value.id)),
      group: 'Treat them as',
    })),
  ]);
  if (agent) {
    const detail = 'Every program and every other user on this machine can then call what that agent may call.';
    await confirm(`Let requests without a token act as ${agent.name}?`, detail, 'Allow');
  }
  await hub.call('settings.update', { tokenlessAgent: agent?.id ?? null });
}
