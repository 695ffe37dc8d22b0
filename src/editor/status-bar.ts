import { commands, Disposable, StatusBarAlignment, ThemeColor, window } from 'vscode';
import type { App } from './app';
import { statusLook } from './status-look';

export function showStatus({ hub, state }: App): Disposable {
  const item = window.createStatusBarItem('patchbay.status', StatusBarAlignment.Right);
  item.name = 'Patchbay';
  item.command = 'patchbay.showMenu';

  const render = (): void => {
    const { icon, text, tooltip, alarm } = statusLook(
      hub.state,
      state.status.value,
      state.approvals.value?.length ?? 0,
    );
    item.text = `$(${icon}) ${text}`;
    item.tooltip = tooltip;
    item.accessibilityInformation = { label: `${text}. ${tooltip}` };
    item.backgroundColor = alarm && new ThemeColor(`statusBarItem.${alarm}Background`);
    void commands.executeCommand('setContext', 'patchbay.link', hub.state.state);
    void commands.executeCommand('setContext', 'patchbay.stopped', state.status.value?.stopped);
  };
  render();
  item.show();
  return Disposable.from(
    item,
    new Disposable(hub.stateChanged.on(render)),
    state.status.watch(render),
    state.approvals.watch(render),
  );
}
