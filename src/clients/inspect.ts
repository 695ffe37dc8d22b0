import { resolve } from 'node:path';
import type { Finding } from '../model/control/clients';
import { parseTemplate } from '../model/template';
import { hiddenIn } from '../registry/secrets/hidden';
import type { ConfigDocument } from './config/document';
import type { Path, Splice } from './config/syntax';
import { switchOff } from './connect/switch-off';
import { UserConfig } from './connect/user-config';
import type { ClientsDeps } from './deps';
import { writeReference } from './entries/write-entry';
import { Plan, type Match } from './import/plan';
import { isMerged, type Entry } from './import/reader';
import { identify } from './import/sources';
import { newReader } from './import/scan';
import { connectionOf } from './status';

type Range = Pick<Finding, 'offset' | 'length'>;

/** What is wrong in an AI tool's config, as an editor has it open. Looks commands up, and runs none. */
export async function inspect(deps: ClientsDeps, file: string, text: string): Promise<Finding[]> {
  const source = identify(resolve(file), (await newReader(deps)).machine, { anywhere: true });
  if (!source) return [];
  const config = await UserConfig.of(deps, source.client);
  const { reader } = config;
  const document = await reader.read(source, text);
  if (!document) {
    const [problem] = reader.shelf.problems;
    return problem ? [{ kind: 'broken', message: problem.message, ...lineRange(text, problem.line ?? 1) }] : [];
  }

  const findings = reader.faults.map(({ path, message }): Finding => ({
    kind: 'broken',
    message,
    ...keyRange(document, path),
  }));
  for (const own of source.inProjectFile ? reader.own : []) {
    if (own.via !== 'http' || own.token === undefined) continue;
    const message = "This token opens the hub, and is in a project's file. Rotate it, and connect through the bridge.";
    findings.push({
      kind: 'plain-secret',
      message,
      server: own.name,
      offset: text.indexOf(own.token),
      length: own.token.length,
    });
  }
  const isConnected = (await connectionOf(config)) !== undefined;
  for (const match of (await Plan.from(deps)).match(reader.entries)) {
    const { entry } = match;
    const own = [
      ...againstHub(match, isConnected ? config : undefined),
      ...plainSecrets(entry),
      ...(await missingCommand(deps, entry)),
    ];
    findings.push(...own.map((finding) => ({ ...finding, server: entry.name, key: entry.key })));
  }
  return findings;
}

/** `connected` is given if the tool has an entry for the hub. */
function againstHub({ entry, status, service, isSame }: Match, connected: UserConfig | undefined): Finding[] {
  const { document, path, name, client } = entry;
  const range = keyRange(document, path);
  if (!service && status !== 'conflict') {
    return [{ kind: 'not-imported', message: `"${name}" is not in Patchbay.`, ...range }];
  }
  if (!service || !isSame) {
    const message = service
      ? `"${name}" has changed since Patchbay imported it.`
      : `Patchbay has a different server named "${name}".`;
    return [{ kind: 'drifted', message, ...range }];
  }
  if (!connected || !entry.draft.enabled) return [];
  const text = connected.edit(document);
  switchOff(entry, text);
  const message = `${client.name} gets "${name}" both from here and from Patchbay. This way bypasses its policy.`;
  const title = client.toggle ? 'Switch it off here' : 'Remove it from this file';
  return [
    { kind: 'served-twice', message, ...range, fix: { title, ...difference(document.text, text.document.text) } },
  ];
}

function plainSecrets(entry: Entry): Finding[] {
  const { document, path, draft, client } = entry;
  const secrets = hiddenIn(draft.connection).filter(({ secret }) => secret);
  let from = document.nearest(path).start;
  const start = from;
  return secrets.flatMap(({ text, name, defaultOf }): Finding | [] => {
    const message = 'This secret is in plain text. Importing the server puts it in the vault.';
    const spellings = [JSON.stringify(text).slice(1, -1), text];
    const places = [from, start].flatMap((at) =>
      spellings.map((written) => ({ offset: document.text.indexOf(written, at), length: written.length })),
    );
    const place = places.find(({ offset }) => offset >= 0);
    // Of a merged entry, it may stand in another file.
    if (!place) return isMerged(entry) ? [] : { kind: 'plain-secret', message, ...keyRange(document, path) };
    from = place.offset + place.length;

    const label = name.startsWith('env/') ? name.slice('env/'.length) : `${draft.slug}_${name.split('/').at(-1)}`;
    const variable = label.replaceAll(/\W/g, '_').toUpperCase();
    const reference = defaultOf === undefined ? writeReference({ kind: 'env', name: variable }, client) : undefined;
    const fix = reference && { title: `Read it from the variable ${variable}`, ...place, text: reference };
    return { kind: 'plain-secret', message, ...place, ...(fix && { fix }) };
  });
}

async function missingCommand(deps: ClientsDeps, { document, path, draft, scope }: Entry): Promise<Finding[]> {
  const { connection } = draft;
  if (connection.transport !== 'stdio' || !draft.enabled || 'PATH' in connection.env) return [];
  const [command, ...rest] = parseTemplate(connection.command);
  if (typeof command !== 'string' || rest.length > 0) return [];
  // Where a relative path leads depends on the folder that the server starts in.
  const isLocal = /[/\\]/.test(command) && resolve(command) !== command;
  if ((isLocal && (connection.cwd !== undefined || scope === undefined)) || (await deps.findCommand(command, scope))) {
    return [];
  }
  const { valueStart, end } = document.nearest([...path, 'command']);
  const message = /[/\\]/.test(command)
    ? `There is no program at ${command}.`
    : `${command} is not on PATH. Install it, or give its full path.`;
  return [{ kind: 'command-not-found', message, offset: valueStart, length: end - valueStart }];
}

/** The key that `path` ends in, or in TOML the table's header. */
function keyRange(document: ConfigDocument, path: Path): Range {
  const { start, valueStart, end } = document.nearest(path);
  const key = document.text.slice(start, valueStart).replace(/\s*[:=]\s*$/, '');
  return { offset: start, length: key.length || end - start };
}

function lineRange(text: string, line: number): Range {
  const lines = text.split('\n', line);
  const last = lines.pop() ?? '';
  return { offset: lines.reduce((sum, { length }) => sum + length + 1, 0), length: last.trimEnd().length };
}

function difference(before: string, after: string): Splice {
  const most = Math.min(before.length, after.length);
  let head = 0;
  while (head < most && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < most - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { offset: head, length: before.length - head - tail, text: after.slice(head, after.length - tail) };
}
