import { commands, Disposable } from 'vscode';
import type { App } from '../app';
import { count } from '../text';
import { Tree } from './tree';

// The code for a view's rows loads when the view is first shown.

export function showServices(app: App): Disposable {
  const { hub, state } = app;
  const tree = new Tree('patchbay.services', {
    roots: async () => (await import('./service-nodes')).serviceRows(app),
    follow: (refresh) => [
      state.services.watch(refresh),
      // A tool's definition can change while everything in the list of services stays the same.
      new Disposable(hub.on('changed', ({ topics }) => topics.includes('tools') && refresh())),
    ],
  });
  return Disposable.from(
    tree,
    state.services.watch(({ length }) => {
      void commands.executeCommand('setContext', 'patchbay.services', length > 0 ? 'some' : 'none');
    }),
    state.importable.watch(({ length }) => {
      tree.view.badge = { value: length, tooltip: `${count(length, 'new or changed MCP server')} to import` };
    }),
  );
}

export function showAgents(app: App): Disposable {
  const { agents, clients, sessions } = app.state;
  return new Tree('patchbay.agents', {
    roots: async () => (await import('./agent-nodes')).agentRows(app),
    follow: (refresh) => [agents, clients, sessions].map((live) => live.watch(refresh)),
  });
}
