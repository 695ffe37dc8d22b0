import { randomBytes } from 'node:crypto';
import { describeConnection } from '../../model/connection';
import type { ImportCandidate, ImportReport } from '../../model/control/clients';
import { HubError, type Problem } from '../../model/errors';
import { LIMITS } from '../../model/limits';
import type { Service, ServiceDraft } from '../../model/service';
import { abandonedSecrets, maskConnection, stowSecrets } from '../../registry/secrets';
import { backUp } from '../backups';
import type { ClientsDeps } from '../deps';
import { bindBlanks, blanksIn, showingBlanks } from '../entries/blanks';
import { isOrigin, Plan, type Held, type Verdict } from './plan';
import type { Entry, Reader } from './reader';
import { problemsOf, scan, type ImportRequest } from './scan';
import { addWithInheritance, anchored, isOwnScope } from './scopes';

export async function previewImport(deps: ClientsDeps, request: ImportRequest): Promise<ImportReport> {
  const reader = await scan(deps, request);
  return report(reader, (await Plan.from(deps)).judge(chosenFirst(reader)));
}

export async function applyImport(
  deps: ClientsDeps,
  request: ImportRequest & { take?: string[]; overwrite: string[] },
): Promise<ImportReport> {
  deps.store.assertWritable();
  const reader = await scan(deps, request);
  const plan = await Plan.from(deps);
  const { take, overwrite } = request;
  const isTaken = ({ key, chosen }: Entry): boolean => (take ? take.includes(key) : chosen);
  const preview = (await Plan.from(deps)).judge(chosenFirst(reader));
  // Nobody ticks what is unchanged, but a copy in another tool still has a say in the service that they will share.
  const wanted = new Set(preview.filter(({ entry }) => isTaken(entry)).map(({ held }) => held));
  const taken = preview.filter(
    ({ entry, status, held }) =>
      isTaken(entry) || (status === 'unchanged' && (held.change !== 'add' || wanted.has(held))),
  );
  const verdicts = plan.judge(
    taken.map(({ entry }) => entry),
    overwrite,
  );

  let backup: string | undefined;
  if (plan.held.some(({ change }) => change !== 'none')) {
    if (plan.held.length > LIMITS.services) {
      throw new HubError(
        'limited',
        `That would make more than ${LIMITS.services} services, which is the limit. Take fewer.`,
      );
    }
    backup = backUp(deps.home, [...new Set(reader.entries.map(({ document }) => document))]);
    plan.fingerprinter.keep();
    await save(deps, plan.held);
  }

  const result = { ...report(reader, verdicts), ...(backup && { backup }) };
  for (const { entry } of take ? [] : preview.filter((verdict) => !taken.includes(verdict))) {
    const advice = `Read it, then run: patchbay import --project ${JSON.stringify(entry.project)}`;
    result.problems.push(
      entry.document.problemAt(entry.path, `"${entry.name}" was left out, as you never approved it. ${advice}`),
    );
  }
  return result;
}

export async function parseSnippet(
  deps: ClientsDeps,
  text: string,
): Promise<{ drafts: ServiceDraft[]; problems: Problem[] }> {
  const reader = await scan(deps, { text, files: [], projects: [], untrusted: [] });
  // A draft has no id yet. A random owner keeps its blanks apart from every entry that the vault has.
  const drafts = reader.entries.map(({ draft }) => ({
    ...draft,
    connection: bindBlanks(draft.connection, `${draft.slug}-${randomBytes(4).toString('hex')}`),
  }));
  return { drafts, problems: problemsOf(reader) };
}

/**
 * An entry that the user may well leave out must not take the slug, or the place, of one that they will take. Nor must
 * a worktree's take the place of its main checkout's.
 */
function chosenFirst({ entries }: Reader): Entry[] {
  const inWorktree = ({ mainScope }: Entry): number => Number(mainScope !== undefined);
  return entries.toSorted((a, b) => Number(b.chosen) - Number(a.chosen) || inWorktree(a) - inWorktree(b));
}

async function save({ store, vault }: ClientsDeps, all: Held[]): Promise<void> {
  const changes: Held[] = [];
  try {
    for (const held of all.filter(({ change }) => change !== 'none')) {
      const { id, connection } = held.service;
      changes.push({
        ...held,
        service: { ...held.service, connection: await stowSecrets(bindBlanks(connection, id), id, vault) },
      });
    }
    store.update(({ services }) => {
      for (const { service, change } of structuredClone(changes)) {
        if (change === 'add') addWithInheritance(services, service);
        else update(services, service);
      }
    });
  } finally {
    const savedConnections = (id: string): Service['connection'][] =>
      store.current.services.filter((service) => service.id === id).map(({ connection }) => connection);
    await vault.remove(changes.flatMap(({ service: { id } }) => abandonedSecrets(id, savedConnections(id), vault)));
  }
}

function update(services: Service[], { id, connection, source }: Service): void {
  const service = services.find((candidate) => candidate.id === id);
  if (!service) return;
  const isInherited = service.scopes.some((scope) => !isOwnScope(service, scope));
  service.connection = isInherited && source?.project ? anchored(connection, source.project) : connection;
  service.source = source;
}

function report(reader: Reader, verdicts: Verdict[]): ImportReport {
  const entries = verdicts.map((verdict) => ({
    ...verdict.entry,
    remarks: [...verdict.entry.remarks, ...differences(verdict)],
  }));
  const servers = verdicts.map(({ entry, status, held }, index): ImportCandidate => {
    const { key, name, file, client, scope, draft, chosen } = entry;
    const blanks = status === 'unchanged' ? [] : blanksIn(draft.connection);
    const notes = [
      ...(chosen ? [] : ["It comes from a repository's own file that you never approved. Read it before you take it."]),
      ...(draft.enabled || held.change !== 'add' || held.service.enabled ? [] : ['It is switched off, and stays so.']),
      ...(blanks.length > 0 ? [`Needs a value for ${blanks.join(', ')}.`] : []),
      ...(entries[index]?.remarks.map(({ message }) => message) ?? []),
    ];
    const summary = describeConnection(showingBlanks(maskConnection(draft.connection)));
    const { slug } = held.service;
    return {
      key,
      name,
      slug,
      source: file,
      client: client.id,
      scope,
      status,
      summary,
      notes,
      ...(!chosen && { optIn: true }),
    };
  });
  return { servers, problems: problemsOf(reader, entries) };
}

/** What an entry asks for that the service standing in for it does not have. */
function differences({ entry, held: { service } }: Verdict): Entry['remarks'] {
  const { draft, client } = entry;
  const remarks: string[] = [];
  const lacksRule = Object.entries(draft.toolRules).some(([tool, rule]) => service.toolRules[tool] !== rule);
  if (lacksRule || (draft.allowedTools.length > 0 && draft.allowedTools.join() !== service.allowedTools.join())) {
    remarks.push(`Its tool filter differs from that of ${service.slug}. Connect applies it to ${client.name} alone.`);
  }
  const [own, held] = [draft.connection, service.connection];
  if (own.transport === 'stdio' && held.transport === 'stdio' && !isOrigin(service.source, entry)) {
    const getsLess =
      (own.inheritEnv === 'all' || own.passEnv.some((name) => !held.passEnv.includes(name))) &&
      held.inheritEnv !== 'all';
    if (getsLess) remarks.push(`${service.slug} inherits fewer variables than in ${client.name}. See its inheritEnv.`);
  }
  return remarks.map((message) => ({ path: [], message }));
}
