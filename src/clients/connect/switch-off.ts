import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Via } from '../../model/control/clients';
import { contains } from '../../platform/folders';
import { valueAt } from '../config/syntax';
import { offValue, toggleAt } from '../entries/toggles';
import type { Match } from '../import/plan';
import { isMerged, type Entry } from '../import/reader';
import { wasReached, whyUnreached, type Contacts } from './first-contact';
import type { ReversibleText } from './reversible';

interface Terms {
  via: Via;
  switchOff: boolean;
  contacts: Contacts;
}

/** Switches off each entry whose place the hub can take, and says of the others why they stay. */
export async function switchOffServed(
  matches: Match[],
  text: ReversibleText,
  terms: Terms,
): Promise<{ switchedOff: string[]; notes: string[] }> {
  const off: Entry[] = [];
  const notes: string[] = [];
  const enabled = matches.filter(({ entry }) => entry.draft.enabled);
  for (const match of enabled) {
    await nextTurn();
    const { entry, service } = match;
    if (off.some((base) => buildsOn(base, entry) && !hasOwnSwitch(entry))) continue;
    const place = `"${entry.name}" in ${entry.file}${entry.scope && !entry.inProjectFile ? `, for ${entry.scope},` : ''}`;
    if (!service) {
      if (entry.chosen) notes.push(`${place} is not in the hub, so it stays as it is.`);
      continue;
    }
    const reason = reasonToStay(match, terms) ?? reasonInOtherFiles(entry, enabled, terms);
    if (reason === undefined && switchOff(entry, text)) off.push(entry);
    else {
      notes.push(
        `${place} stays directly reachable, past the hub's policy: ${reason ?? `Connect edits only ${text.file}`}.`,
      );
    }
  }
  return { switchedOff: off.map(({ name }) => name), notes };
}

/** Switches an entry off by an edit of `text`. False if that would take an edit of another file. */
export function switchOff(entry: Entry, text: ReversibleText): boolean {
  const { client, path, file, projectKey, inProjectFile, name } = entry;
  if (file === text.file) {
    const toggle = toggleAt(client, path);
    if (toggle) text.set([...path, toggle], offValue(toggle));
    else text.remove(path);
    return true;
  }
  const list = inProjectFile && projectKey !== undefined ? client.rejectionList?.(projectKey) : undefined;
  // The tool decides how it names a project. One that it has not seen yet cannot be named for it.
  if (!list || valueAt(text.document.value, list.slice(0, -1)) === undefined) return false;
  text.enlist(list, name);
  return true;
}

/** Why the hub cannot take an entry's place, if it cannot. */
function reasonToStay({ entry: { scope, mainScope }, service, isSame }: Match, terms: Terms): string | undefined {
  if (!terms.switchOff) return 'you chose to leave it on';
  if (!service) return 'it is not in the hub';
  if (!isSame) return 'it has changed since it was imported';
  if (!service.enabled) return `${service.slug} is disabled in the hub`;
  const covers = (folder: string): boolean => [scope, mainScope].some((own) => own && contains(folder, own));
  if (service.scopes.length > 0 && !service.scopes.some(covers)) {
    return `${service.slug} is limited to other folders in the hub`;
  }
  const contact = terms.contacts.get(service.id);
  if (terms.via === 'http' && (service.scopes.length > 0 || contact?.neededProject)) {
    return 'over HTTP the hub cannot be sure to learn the project';
  }
  return wasReached(contact) ? undefined : whyUnreached(service, contact);
}

/** An entry in another file that builds on this one would lose its server, or would undo the switch. */
function reasonInOtherFiles(base: Entry, all: Match[], terms: Terms): string | undefined {
  const reasons = all
    .filter(({ entry }) => entry.chosen && buildsOn(base, entry))
    .map((match) => {
      const { file, inProjectFile } = match.entry;
      if (hasOwnSwitch(match.entry)) return inProjectFile ? undefined : `${file} switches it on`;
      const reason = reasonToStay(match, terms);
      return reason && `the entry in ${file} would go off with it, and ${reason}`;
    });
  return reasons.find(Boolean);
}

function buildsOn(base: Entry, entry: Entry): boolean {
  return !base.inProjectFile && base.file !== entry.file && base.name === entry.name && [base, entry].every(isMerged);
}

function hasOwnSwitch({ client, document, path, isLegacy }: Entry): boolean {
  const toggle = toggleAt(client, path);
  return !isLegacy && toggle !== undefined && valueAt(document.value, [...path, toggle]) !== undefined;
}
