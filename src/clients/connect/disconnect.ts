import type { ConfigChange } from '../../model/control/clients';
import { CLIENT_ENTRY_NAME } from '../../model/product';
import type { ConfigDocument } from '../config/document';
import { valueAt } from '../config/syntax';
import type { ClientsDeps } from '../deps';
import type { ClientDescription } from '../description';
import { asOwnEntry } from '../entries/own-entry';
import { preview } from './preview';
import { UserConfig, type Revision } from './user-config';

/** Takes back what Connect did to a tool's file, and removes the agent that it made. */
export async function disconnect(deps: ClientsDeps, client: ClientDescription, dryRun: boolean): Promise<ConfigChange> {
  if (!dryRun) deps.store.assertWritable();
  const config = await UserConfig.of(deps, client);
  const { record, records, hubPath, reader } = config;
  const steps = await records.steps();
  const remedy = `patchbay export ${client.id} --secrets`;

  const revise = async (before: ConfigDocument, exists: boolean): Promise<Revision & { notes: string[] }> => {
    if (!exists && record) {
      return {
        before,
        after: before,
        notes: [`${config.file} is gone, so nothing was restored. \`${remedy}\` gives its servers.`],
      };
    }
    const { document, displaced } = await config.restored(before, steps ?? []);
    const notes = displaced.map((name) => `"${name}" is in use again, so its earlier entry was not put back.`);
    if (!steps) notes.push(`The entries that Connect took out are no longer in the vault. \`${remedy}\` gives them.`);

    // With no steps to go by, as for an entry added by hand, there is only the entry itself to take out.
    const text = config.edit(document);
    if (!steps?.length && asOwnEntry(valueAt(document.value, hubPath), reader.hub)) text.remove(hubPath);
    if (!record && text.steps.length === 0) notes.push(`${client.name} is not connected, so there is nothing to undo.`);
    if (steps?.length && asOwnEntry(valueAt(document.value, hubPath), reader.hub)) {
      notes.push(`The "${CLIENT_ENTRY_NAME}" entry from before Connect is back. Disconnect again to remove that too.`);
    }
    return { before, after: text.document, vanishes: record?.createdFile && text.document.text === '', notes };
  };

  const advice = `Untrack it for a moment, or remove "${CLIENT_ENTRY_NAME}" by hand; \`${remedy}\` gives the servers.`;
  const revision = await config.change(revise, { dryRun, advice });

  if (!dryRun && record) {
    const isStillUsed = asOwnEntry(valueAt(revision.after.value, hubPath), reader.hub) !== undefined;
    deps.store.update((draft) => {
      draft.agents = draft.agents.filter(
        ({ id, client: of }) => isStillUsed || id !== record.agent || of !== client.id,
      );
    });
    await records.remove();
  }
  return { ...(await preview(revision, client, reader)), switchedOff: [], needsSignIn: [], notes: revision.notes };
}
