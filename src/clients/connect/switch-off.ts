import type { Via } from '../../model/control/clients';
import type { Health, Service } from '../../model/service';
import { contains } from '../../platform/folders';
import { valueAt } from '../config/syntax';
import { offValue } from '../entries/write-entry';
import type { Match } from '../import/plan';
import type { Entry } from '../import/reader';
import type { ReversibleText } from './reversible';

export type Contact = Health & { tools: string[] };

/** A sleeping service that listed nothing may never have started. */
export function wasReached(contact: Contact | undefined): boolean {
  return contact?.state === 'running' || (contact?.state === 'sleeping' && contact.tools.length > 0);
}

/** Why the hub cannot take an entry's place, if it cannot. */
export function reasonToStay(
  { entry, isSame }: Match,
  service: Service,
  health: Contact | undefined,
  via: Via,
): string | undefined {
  const { scope } = entry;
  if (!isSame) return 'it has changed since it was imported';
  if (!service.enabled) return `${service.slug} is disabled in the hub`;
  if (service.scopes.length > 0 && !service.scopes.some((folder) => scope !== undefined && contains(folder, scope))) {
    return `${service.slug} is limited to other folders in the hub`;
  }
  if (via === 'http' && service.scopes.length > 0) return 'over HTTP the hub cannot be sure to learn the project';
  if (wasReached(health)) return undefined;
  if (health?.state === 'needs-sign-in') return `${service.slug} waits for a sign-in`;
  if (health?.state === 'needs-value') return `${service.slug} needs a value`;
  return `the hub could not reach ${service.slug}${health?.error ? ` (${health.error.replace(/(\. Its last output:)?\n[^]*/, '')})` : ''}`;
}

/** Whether a project's entry is laid over the user's `base` and has no switch of its own, so that it goes off with it. */
export function followsSwitchOf(base: Entry, { client, inProjectFile, name, document, path }: Entry): boolean {
  if (!client.mergesEntries || !client.toggle || base.inProjectFile || !inProjectFile) return false;
  return name === base.name && valueAt(document.value, [...path, client.toggle]) === undefined;
}

/** Switches an entry off by an edit of `text`. False if that would take an edit of another file. */
export function switchOff(entry: Entry, text: ReversibleText): boolean {
  const { client, path, file, projectKey, inProjectFile, name } = entry;
  if (file === text.file) {
    if (client.toggle) text.set([...path, client.toggle], offValue(client.toggle));
    else text.remove(path);
    return true;
  }
  const list = inProjectFile && projectKey !== undefined ? client.rejectionList?.(projectKey) : undefined;
  // The tool decides how it names a project. One that it has not seen yet cannot be named for it.
  if (!list || valueAt(text.document.value, list.slice(0, -1)) === undefined) return false;
  text.enlist(list, name);
  return true;
}
