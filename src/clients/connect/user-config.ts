import { accessSync, constants, existsSync } from 'node:fs';
import { HubError } from '../../model/errors';
import { CLIENT_ENTRY_NAME } from '../../model/product';
import { backUp } from '../backups';
import { ConfigDocument, describeProblem, problemIn } from '../config/document';
import { loadSyntax, type Path } from '../config/syntax';
import type { ClientsDeps } from '../deps';
import type { ClientDescription } from '../description';
import { asOwnEntry } from '../entries/own-entry';
import { offValue, toggleAt } from '../entries/toggles';
import { Fingerprinter } from '../fingerprints';
import type { Reader } from '../import/reader';
import { newReader } from '../import/scan';
import { userFileOf } from '../import/sources';
import { isTracked } from './git';
import { RecordStore, type ConnectRecord } from './records';
import { ReversibleText, type Step } from './reversible';
import { realFile, rewriteFile } from './rewrite-file';

/** What a change makes of the file as it stands. */
export interface Revision {
  before: ConfigDocument;
  after: ConfigDocument;
  /** Set to delete the file. */
  vanishes?: boolean;
  /** Stores whatever must be in place before the tool can see the new text. */
  prepare?(): Promise<void>;
}

/** The one file of a tool that Patchbay edits, and the rules for editing it. */
export class UserConfig {
  readonly records: RecordStore;
  readonly record: ConnectRecord | undefined;
  readonly file: string;
  readonly hubPath: Path;
  private readonly fingerprinter: Fingerprinter;

  private constructor(
    private readonly deps: ClientsDeps,
    readonly client: ClientDescription,
    readonly reader: Reader,
  ) {
    this.records = new RecordStore(deps, client);
    this.record = this.records.read();
    this.file = this.record?.file ?? userFileOf(client, reader.machine);
    this.hubPath = [client.wrapper, CLIENT_ENTRY_NAME];
    this.fingerprinter = new Fingerprinter(deps.home);
  }

  static async of(deps: ClientsDeps, client: ClientDescription, projects: string[] = []): Promise<UserConfig> {
    return new UserConfig(deps, client, await newReader(deps, projects));
  }

  edit(document: ConfigDocument): ReversibleText {
    return new ReversibleText(document, this.fingerprinter);
  }

  /** The document without what Connect did to it, and the names of the entries that could not come back. */
  async restored(
    document: ConfigDocument,
    steps: readonly Step[],
  ): Promise<{ document: ConfigDocument; displaced: string[] }> {
    const text = this.edit(document);
    const displaced = await text.undo(steps, (value, path) => {
      const toggle = toggleAt(this.client, path.slice(0, -1));
      if (toggle && path.at(-1) === toggle) return value === offValue(toggle);
      return asOwnEntry(value, this.reader.hub) !== undefined;
    });
    return { document: text.document, displaced: displaced.map((path) => String(path.at(-1))) };
  }

  /**
   * Works out a revision and, unless `dryRun`, backs the file up and writes it. `revise` runs again whenever the tool
   * writes the file meanwhile. `advice` is the way forward if the file must not be edited.
   */
  async change<Result extends Revision>(
    revise: (document: ConfigDocument, exists: boolean) => Promise<Result> | Result,
    { dryRun = false, advice }: { dryRun?: boolean; advice: string },
  ): Promise<Result> {
    const { file, client } = this;
    const syntax = await loadSyntax(client.syntax);
    let result: Result | undefined;
    let changed = false;
    const transform = async (text: string | undefined): Promise<string | undefined> => {
      const revision = await revise(new ConfigDocument(file, text ?? '', syntax), text !== undefined);
      const changes = revision.vanishes === true || revision.after.text !== revision.before.text;
      if (changes || !result) result = revision;
      if (changes && !changed) await this.assertEditable(advice);
      if (dryRun) return text;

      if (changes && !changed && text !== undefined) backUp(this.deps.home, [revision.before]);
      changed ||= changes;
      this.fingerprinter.keep();
      await revision.prepare?.();
      if (!changes) return text;
      return revision.vanishes ? undefined : revision.after.text;
    };
    try {
      await rewriteFile(file, transform, { locks: client.locksFile });
      // rewriteFile returns only once `transform` has run.
      return result as Result;
    } catch (error) {
      throw new HubError('invalid', describeProblem(problemIn(file, error)), { cause: error });
    }
  }

  private async assertEditable(advice: string): Promise<void> {
    const target = realFile(this.file);
    const tracked = await isTracked(target, this.reader.machine.variables);
    if (tracked !== false) {
      const state = tracked
        ? 'is tracked by git'
        : 'is in a git work tree, and git could not say whether it is tracked';
      throw new HubError('forbidden', `${target} ${state}. Patchbay never edits a tracked file. ${advice}`);
    }
    try {
      if (existsSync(target)) accessSync(target, constants.W_OK);
    } catch (error) {
      throw new HubError('forbidden', `${target} is read-only. Make it writable and try again. ${advice}`, {
        cause: error,
      });
    }
  }
}
