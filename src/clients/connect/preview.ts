import { Redactor } from '../../activity/redactor';
import type { ConfigChange } from '../../model/control/clients';
import { secretsIn } from '../../registry/secrets';
import { findInText } from '../../registry/secrets/scan';
import type { ConfigDocument } from '../config/document';
import { valueAt } from '../config/syntax';
import type { ClientDescription } from '../description';
import { Reader } from '../import/reader';
import type { Revision } from './user-config';

const LONGEST_SHOWN = 1024 * 1024;
/** In a list, even one that is commented out. Without it, `"--token", "x"` reads as on a command line. */
const BETWEEN_ARGUMENTS = /["'] *,[\s/#]*["']/g;
const HUB_TOKEN = /\bpb_[\w-]{43}/g;

/** The two texts of a change as they may be shown: with secrets masked, and of a huge file only its servers. */
export async function preview(
  { before, after }: Revision,
  client: ClientDescription,
  { machine, hub, where }: Reader,
): Promise<Pick<ConfigChange, 'file' | 'before' | 'after'>> {
  const redactor = new Redactor();
  const isHuge = before.text.length > LONGEST_SHOWN;
  const shown = async (document: ConfigDocument): Promise<string> => {
    const text = isHuge ? serversOnly(document, client) : document.text;
    const reader = new Reader(machine, hub, where);
    // A value that another file overrides is shown all the same, so it has to be found.
    const alone = { ...client, mergesEntries: false };
    await reader.read({ client: alone, file: document.file, inProjectFile: false, chosen: true }, document);
    const inEntries = reader.entries.flatMap(({ draft }) => secretsIn(draft.connection));
    // Comments, broken entries and the tool's other settings can hold secrets too.
    const elsewhere = [text, text.replaceAll(BETWEEN_ARGUMENTS, ' ')].flatMap((form) =>
      findInText(form).map(({ start, end }) => form.slice(start, end)),
    );
    for (const secret of [...inEntries, ...elsewhere, ...(text.match(HUB_TOKEN) ?? [])]) redactor.learn(secret);
    return text;
  };
  const texts = { before: await shown(before), after: await shown(after) };
  return { file: before.file, ...redactor.value(texts) };
}

function serversOnly({ value, syntax }: ConfigDocument, client: ClientDescription): string {
  const inProjects = (client.projects?.(value) ?? []).flatMap(({ folder, servers }) => [
    servers,
    client.rejectionList?.(folder),
  ]);
  const parts = [[client.wrapper], client.admissionList, ...inProjects].flatMap((path): [string, unknown][] => {
    const part = path && valueAt(value, path);
    return path && part && Object.keys(part).length > 0 ? [[path.join(' › '), part]] : [];
  });
  return syntax.format(Object.fromEntries(parts));
}
