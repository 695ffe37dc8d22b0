import { resolve } from 'node:path';
import type { z } from 'zod';
import type { importRequestSchema } from '../../model/control/clients';
import { HubError, type Problem } from '../../model/errors';
import { canonicalPath } from '../../platform/folders';
import { Shelf } from '../config/shelf';
import { beforeConnect } from '../connect/before-connect';
import type { ClientsDeps } from '../deps';
import type { ClientDescription } from '../description';
import { clientByWrapper } from '../entries/find-entries';
import { commonForm, findClient, KNOWN_CLIENTS } from '../known-clients';
import { Machine } from '../machine';
import { Reader } from './reader';
import { PASTED, readSnippet } from './snippet';
import { identify, isUntrusted, knownProjects, knownSources, type Source } from './sources';

export type ImportRequest = z.infer<typeof importRequestSchema>;

export async function newReader(deps: ClientsDeps, projects: string[] = [], untrusted: string[] = []): Promise<Reader> {
  const ports = [deps.store.current.settings.port, Number(new URL(deps.endpointUrl()).port)];
  const where = { projects: projects.map(canonicalPath), untrusted: untrusted.map(canonicalPath) };
  return new Reader(new Machine(await deps.variables()), { home: deps.home, ports }, where);
}

/** The known projects, and the places where these tools keep servers for the user or for one of them. */
export async function knownPlaces(
  deps: ClientsDeps,
  reader: Reader,
  clients: readonly ClientDescription[],
): Promise<{ projects: string[]; sources: Source[] }> {
  const context = { registry: deps.store.current, machine: reader.machine, shelf: reader.shelf };
  const projects = await knownProjects(clients, reader.where, context);
  return { projects, sources: knownSources(clients, projects, reader.where, context) };
}

/** Reads what an import request names. */
export async function scan(deps: ClientsDeps, request: ImportRequest): Promise<Reader> {
  const { machine, hub, where } = await newReader(deps, request.projects, request.untrusted);
  const reader = new Reader(machine, hub, where, beforeConnect(deps));
  const from = request.from === undefined ? undefined : findClient(request.from);
  const [project] = reader.where.projects;
  if (request.files.length === 0 && request.text === undefined) {
    const { sources } = await knownPlaces(deps, reader, from ? [from] : KNOWN_CLIENTS);
    for (const source of sources) await reader.read(source);
    return reader;
  }
  if (project !== undefined && isUntrusted(project, reader.where)) {
    throw new HubError('forbidden', `${project} is not trusted. Trust the folder, then import again.`);
  }
  for (const file of new Set(request.files.map((path) => resolve(path)))) {
    await expectServers(reader, file, () => readNamedFile(reader, file, from, project));
  }
  const { text } = request;
  if (text !== undefined) await expectServers(reader, PASTED, () => readSnippet(reader, text, from, project));
  return reader;
}

/** What went wrong with files and entries, and every remark on the entries that were read. */
export function problemsOf(reader: Reader, entries = reader.entries): Problem[] {
  return [
    ...reader.shelf.problems,
    ...reader.faults.map(({ document, path, message }) => document.problemAt(path, message)),
    ...entries.flatMap(({ document, path, name, remarks }) =>
      remarks.map((remark) => document.problemAt([...path, ...remark.path], `${name}: ${remark.message}`)),
    ),
  ];
}

async function readNamedFile(
  reader: Reader,
  file: string,
  from: ClientDescription | undefined,
  project: string | undefined,
): Promise<void> {
  if (isUntrusted(canonicalPath(file), reader.where) || isUntrusted(file, reader.where)) {
    reader.shelf.problems.push({ file, message: 'This file is in a folder that is not trusted, so it was not read.' });
    return;
  }
  const source = identify(file, reader.machine, { clients: from && [from], anywhere: true }) ?? {
    client: from ?? (await clientByContent(file)),
    file,
    inProjectFile: false,
    chosen: true,
  };
  const problemsBefore = reader.shelf.problems.length;
  const document = await reader.read({ ...source, project: project ?? source.project });
  if (!document && reader.shelf.problems.length === problemsBefore) {
    reader.shelf.problems.push({ file, message: 'There is no such file.' });
  }
}

async function clientByContent(file: string): Promise<ClientDescription> {
  const syntax = file.endsWith('.toml') ? 'toml' : 'json';
  const document = await new Shelf().open(file, syntax);
  return (document && clientByWrapper(document.value)) ?? { ...commonForm, syntax };
}

/** A file that was asked for by name must give a server or a reason. */
async function expectServers(reader: Reader, file: string, read: () => Promise<void>): Promise<void> {
  const outcomes = (): number => reader.entries.length + reader.faults.length + reader.shelf.problems.length;
  const [before, ownBefore] = [outcomes(), reader.own.length];
  await read();
  if (outcomes() > before) return;
  const message =
    reader.own.length > ownBefore
      ? 'Its only server is Patchbay itself, which is never imported.'
      : 'No MCP server was found in it. Each needs a name with a "command" or a "url", usually under "mcpServers".';
  reader.shelf.problems.push({ file, message });
}
