import { statSync } from 'node:fs';
import { InvalidArgumentError, Option, type Command } from 'commander';
import type { Variables } from '../model/connection';
import type { ServiceRef, Viewpoint } from '../model/control/viewpoint';
import { HubError } from '../model/errors';
import { absolutePath } from './paths';

// Turns what the user typed into what the hub takes. The hub's working directory is not ours, so paths leave absolute.

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

export function wholeNumber(min: number, max = Number.MAX_SAFE_INTEGER): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    const range = max === Number.MAX_SAFE_INTEGER ? `of ${min} or more` : `from ${min} to ${max}`;
    throw new InvalidArgumentError(`Give a whole number ${range}.`);
  };
}

export function parseDuration(text: string): number {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)(ms|s|m|h|d)$/.exec(text) ?? [];
  const ms = Math.round(Number(amount) * (UNIT_MS[unit] ?? NaN));
  if (ms > 0) return ms;
  throw new InvalidArgumentError('Give a number with its unit, such as 500ms, 30s, 5m, 2h or 7d.');
}

/** A local date or time, or a duration before now. */
export function parseTime(text: string): number {
  if (/^[\d.]+[a-z]+$/.test(text)) return Date.now() - parseDuration(text);
  // JavaScript takes 30 February for a day in March. It reads a bare date as UTC, but a date with a time as local.
  const day = text.slice(0, 10);
  const isDay = new Date(day).toJSON()?.slice(0, 10) === day;
  const time = isDay ? Date.parse(text === day ? `${day}T00:00` : text) : NaN;
  if (!Number.isNaN(time)) return time;
  throw new InvalidArgumentError('Give a date such as 2027-01-02 or 2027-01-02T13:45, or an age such as 15m or 7d.');
}

/** Typed in place of a limit, to drop it. */
export const DEFAULT = 'default';

export function orDefault(parse: (text: string) => number): (text: string) => number | typeof DEFAULT {
  return (text) => (text === DEFAULT ? DEFAULT : parse(text));
}

export function repeatable<Value>(parse: (text: string) => Value): (text: string, before?: Value[]) => Value[] {
  return (text, before = []) => [...before, parse(text)];
}

/** Reads `NAME=VALUE` words. The error quotes none of them, as one may be a secret. */
export function parsePairs(words: string[] = [], flag: string, separator = /=/): Variables {
  return Object.fromEntries(
    words.map((word) => {
      const at = word.search(separator);
      if (at < 1) throw new InvalidArgumentError(`${flag} takes NAME=VALUE.`);
      return [word.slice(0, at).trim(), word.slice(at + 1)];
    }),
  );
}

export function existingFolder(path: string): string {
  const folder = absolutePath(path);
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return folder;
  throw new InvalidArgumentError(`There is no folder ${folder}.`);
}

export function yesOption(): Option {
  return new Option('-y, --yes', 'go ahead without asking');
}

export interface ViewpointOptions {
  agent?: string;
  root?: string;
}

export function rootOption(): Option {
  return new Option('--root <dir>', 'the folder to work in (default: the working directory)').argParser(existingFolder);
}

export function addViewpointOptions(command: Command): Command {
  return command.option('--agent <name>', "under this agent's policy, not your own").addOption(rootOption());
}

export function workingDirectory(): string {
  try {
    return process.cwd();
  } catch (error) {
    throw new HubError('invalid', 'The working directory no longer exists. Change to another.', { cause: error });
  }
}

export function viewpoint({ agent, root = workingDirectory() }: ViewpointOptions = {}): Viewpoint {
  const variables = Object.entries(process.env).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return { agent, root, variables: Object.fromEntries(variables) };
}

export function serviceRef(service: string, root?: string): ServiceRef {
  return { ...viewpoint({ root }), service };
}

/** The options that were given. Spread over saved values, they change nothing else. */
export function given<Fields extends object>(fields: Fields): Partial<Fields> {
  // Object.entries forgets which key held which type.
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<Fields>;
}

/** Adds `--name` and `--no-name`. With neither, the value stays undefined. */
export function addSwitch(command: Command, option: Option): Command {
  const description = `${option.description} (undo: --no-${option.name()})`;
  return command.option(option.flags, description).addOption(new Option(`--no-${option.name()}`).hideHelp());
}
