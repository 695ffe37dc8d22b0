import { InvalidArgumentError, type Command } from 'commander';
import type { Session } from '../session';
import { readSecret } from '../terminal/prompt';
import { table } from '../terminal/table';
import { code, dim, hint } from '../terminal/text';
import { destructive } from './destructive';

export function addSecretCommands(program: Command, cli: Session): void {
  const secret = program.command('secret').description('keep credentials in the vault');

  secret
    .command('list')
    .description('show the names, and which services use them')
    .action(async () => {
      const secrets = await cli.call('secret.list', {});
      cli.report(
        secrets,
        secrets.length === 0
          ? [hint('The vault is empty. To add to it', 'secret set NAME')]
          : table(secrets, {
              name: ({ name }) => name,
              'used by': ({ usedBy }) => usedBy.join(', ') || dim('nothing'),
            }),
      );
    });

  secret
    .command('set')
    .description('store or rotate a secret, from standard input or a hidden prompt')
    .argument('<name>', 'services refer to it as ${vault:NAME}')
    .allowExcessArguments()
    .action(async (name: string, _options: unknown, command: Command) => {
      if (command.args.length > 1 || name.includes('=')) {
        const reason = "A secret is not taken as an argument, which the shell's history and other processes can see.";
        throw new InvalidArgumentError(`${reason} Give its name alone, and type or pipe in the value.`);
      }
      await cli.call('secret.set', { name, value: await readSecret(name, cli.signal) });
      cli.report({ name }, [['Stored. Services can refer to it as ', code(`\${vault:${name}}`), '.']]);
    });

  const remove = secret.command('remove').description('delete a secret').argument('<name>');
  destructive(remove, cli, (name) => `Delete ${name} from the vault?`).action(async (name: string) => {
    await cli.call('secret.remove', { name });
    cli.report({ removed: name }, [`Removed ${name}.`]);
  });
}
