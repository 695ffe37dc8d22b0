import type { Command } from 'commander';
import { HubError } from '../../model/errors';
import { yesOption } from '../arguments';
import type { Session } from '../session';
import { ask, hasTerminal } from '../terminal/prompt';

/**
 * Makes a command whose effect cannot be undone ask first, on a terminal and unless it has --yes. A script is not
 * asked: it has named the very thing, and there is no preview for it to agree to.
 */
export function destructive(command: Command, cli: Session, question: (name: string) => string): Command {
  return command.addOption(yesOption()).hook('preAction', async () => {
    if (command.opts<{ yes?: boolean }>().yes || !hasTerminal()) return;
    const answer = await ask(`${question(command.args[0] ?? '')} [y/N]`, cli.signal);
    if (!/^y(es)?$/i.test(answer.trim())) throw new HubError('cancelled', 'Nothing was changed.');
  });
}
