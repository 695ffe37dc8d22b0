import { join } from 'node:path';
import type { JsonObject } from '../../model/mcp';
import { stringsAt, tableAt } from '../config/syntax';
import { USUAL_KEYS, type ClientDescription, type Rule } from '../description';
import { prefixed } from '../entries/variables';
import type { Machine } from '../machine';

const NAMES = ['opencode.json', 'opencode.jsonc'];
const PROJECT_FILES = [...NAMES.map((name) => `.opencode/${name}`), ...NAMES];

export const opencode: ClientDescription = {
  id: 'opencode',
  name: 'OpenCode',
  userFiles: (machine) =>
    [
      ...NAMES.map((name) => machine.inXdgConfig('opencode', name)),
      machine.named('OPENCODE_CONFIG') ?? '',
      legacyUserFile(machine),
    ].filter(Boolean),
  legacyUserFile,
  projectFiles: PROJECT_FILES,
  readsParents: true,
  mergesEntries: true,
  syntax: 'json',
  wrapper: 'mcp',
  keys: { ...USUAL_KEYS, env: 'environment', cwd: 'cwd', timeout: { key: 'timeout', unit: 'ms' } },
  types: { stdio: 'local', http: 'remote', sse: 'remote' },
  toggle: 'enabled',
  newerTable: { key: 'servers', toggle: 'disabled', settings: ['timeout'] },
  variables: [prefixed('env', ''), prefixed('file', '')],
  inheritEnv: 'all',
  hubFields: { oauth: false },

  read(fields, { limits }) {
    const timeout = (key: string): number | undefined => fields.milliseconds({ key, unit: 'ms' }, ['timeout']);
    const [startup, request] = [timeout('startup'), timeout('execution') ?? timeout('request')];
    if (startup) limits.startTimeoutMs = startup;
    if (request) limits.timeoutMs = request;
  },

  write: ({ args, ...entry }) => ({
    ...entry,
    ...('command' in entry && { command: [entry.command, ...stringsAt(args)] }),
  }),

  async rules(settings, project) {
    if (project === undefined) return rulesIn(settings.config);
    return (await Promise.all(PROJECT_FILES.map((name) => settings.read(join(project, name))))).flatMap(rulesIn);
  },
};

function legacyUserFile(machine: Machine): string {
  return machine.inXdgConfig('opencode', 'config.json');
}

function rulesIn(config: JsonObject): Rule[] {
  // A rule on everything goes on matching the hub's tools.
  const rules = effectsIn(config).flatMap(([name, effect]): Rule[] => {
    if (name === '*' || (effect !== false && effect !== 'deny' && effect !== 'ask')) return [];
    return [{ action: effect === 'ask' ? 'ask' : 'block', name }];
  });
  const servers = Object.keys({ ...tableAt(config, 'mcp'), ...tableAt(config, 'mcp', 'servers') });
  for (const [name, agent] of Object.entries({ ...tableAt(config, 'agent'), ...tableAt(config, 'agents') })) {
    if (!effectsIn(agent).some(([tool]) => servers.some((server) => tool.startsWith(server)))) continue;
    rules.push({ action: 'report', message: `The tool rules of the OpenCode agent "${name}" are not carried over.` });
  }
  return rules;
}

/** Tools' names with what is set for them, in version 1's two tables and version 2's list. */
function effectsIn(settings: unknown): [string, unknown][] {
  const listed = [tableAt(settings).permissions].flat().map((rule) => tableAt(rule));
  return [
    ...Object.entries(tableAt(settings, 'tools')),
    ...Object.entries(tableAt(settings, 'permission')),
    ...listed.flatMap(({ action, effect }): [string, unknown][] =>
      typeof action === 'string' ? [[action, effect]] : [],
    ),
  ];
}
