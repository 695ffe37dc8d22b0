import { Argument, InvalidArgumentError, type Command } from 'commander';
import { settingsSchema, type Settings } from '../../model/registry';
import { parseDuration } from '../arguments';
import type { Session } from '../session';
import { table } from '../terminal/table';
import { dim } from '../terminal/text';

type SettingName = keyof Settings;
const NAMES = settingsSchema.keyof().options;

export function addSettingsCommands(program: Command, cli: Session): void {
  const settings = program.command('settings').description("list and change the hub's settings");
  const nameArgument = new Argument('<name>', 'the setting').choices(NAMES);

  const update = async (name: SettingName, value: unknown): Promise<void> => {
    const saved = await cli.call('settings.update', { [name]: value });
    cli.report(saved, [`${name} is now ${saved[name] ?? 'not set'}.`]);
  };

  settings
    .command('list', { isDefault: true })
    .description('show every setting')
    .action(async () => {
      const saved = await cli.call('settings.get', {});
      cli.report(
        saved,
        table(NAMES, {
          setting: (name) => name,
          value: (name) => (saved[name] === undefined ? dim('not set') : String(saved[name])),
          meaning: (name) => settingsSchema.shape[name].description,
        }),
      );
    });

  settings
    .command('set')
    .description('change a setting')
    .addArgument(nameArgument)
    .argument('<value>', 'text, a whole number, a duration, true or false')
    .action((name: SettingName, text: string) => update(name, valueFor(name, text)));

  settings
    .command('unset')
    .description("restore a setting's default")
    .addArgument(nameArgument)
    .action((name: SettingName) => update(name, null));
}

function valueFor(name: SettingName, text: string): unknown {
  const schema = settingsSchema.shape[name];
  if (schema.safeParse(text).success) return text;
  if (/^(true|false|0|[1-9]\d*)$/.test(text)) return JSON.parse(text);
  if (name.endsWith('Ms')) return parseDuration(text);
  throw new InvalidArgumentError(`${name} takes a value such as ${schema.parse(undefined)}.`);
}
