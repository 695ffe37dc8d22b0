import { commands, Disposable } from 'vscode';
import type manifest from '../../../package.json';
import type { App } from '../app';
import { reportError } from '../ui/messages';

/** Registers what the manifest declares. Most windows never run a command, so their code loads with the first. */
export function registerCommands(app: App): Disposable {
  // The editor gives the manifest without a type.
  const { contributes } = app.context.extension.packageJSON as typeof manifest;
  return Disposable.from(
    ...contributes.commands.map(({ command }) =>
      commands.registerCommand(command, (argument: unknown) =>
        import('./all').then(({ runCommand }) => runCommand(app, command, argument)).catch(reportError),
      ),
    ),
  );
}
