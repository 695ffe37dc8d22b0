import { join } from 'node:path';
import type { Redactor } from '../activity/redactor';
import type { Check } from '../model/control/hub';
import { HubError, messageOf } from '../model/errors';
import { Emitter } from '../platform/emitter';
import { withInnerSecrets } from './secrets/scan';
import { seal, unseal } from './vault/cipher';
import { readVaultFile, writeVaultFile, type KeyRecord, type VaultContents } from './vault/file';
import { KeyPlaces } from './vault/keys';

export interface VaultOptions {
  variables?: NodeJS.ProcessEnv;
  /** How long a caller waits for the keychain. */
  patienceMs?: number;
  /** How long a failure to get the key stands, so that a dismissed prompt does not come straight back. */
  retryMs?: number;
}

/** One try at getting the key, shared by everyone who needs it meanwhile. */
interface Unlocking {
  keyId: string;
  key: Promise<Buffer>;
  retryAt: number;
}

/** Named secrets, encrypted in `vault.json`. The key is fetched when a value is first needed. */
export class Vault {
  /** The names whose values changed, or became readable. */
  readonly changed = new Emitter<string[]>();

  private readonly file: string;
  private readonly places: KeyPlaces;
  private readonly patienceMs: number;
  private readonly retryMs: number;
  private contents: VaultContents | undefined;
  private unlocking: Unlocking | undefined;
  private lastWrite: Promise<unknown> = Promise.resolve();

  constructor(
    home: string,
    private readonly redactor: Redactor,
    { variables = process.env, patienceMs = 20_000, retryMs = 10_000 }: VaultOptions = {},
  ) {
    this.file = join(home, 'vault.json');
    this.places = new KeyPlaces(home, variables);
    this.patienceMs = patienceMs;
    this.retryMs = retryMs;
  }

  /** Needs no key. A file that cannot be read has no names; `get` and `check` say what is wrong with it. */
  names(): string[] {
    try {
      return [...((this.contents ?? this.reload())?.entries.keys() ?? [])];
    } catch {
      return [];
    }
  }

  async get(name: string): Promise<string | undefined> {
    const contents = this.contents ?? this.reload();
    const sealed = contents?.entries.get(name);
    if (!contents || sealed === undefined) return undefined;
    const value = unseal(await this.unlock(contents.key), name, sealed);
    if (value === undefined) throw new HubError('storage', `The secret ${name} is damaged. Set it again.`);
    this.teach(value);
    return value;
  }

  /**
   * Stores all the entries or none. `quiet` is for a record that no definition refers to and that is replaced often,
   * such as a sign-in: nobody hears of it, and its owner tells the redactor which parts are secret.
   */
  set(entries: Record<string, string>, { quiet = false } = {}): Promise<void> {
    const values = Object.entries(entries);
    if (!quiet) for (const [, value] of values) this.teach(value);
    return this.inTurn(async () => {
      if (values.length === 0) return;
      const { record, key } = await this.keyForWriting();
      const sealed = new Map(this.contents?.entries);
      const changes = values.filter(([name, value]) => unseal(key, name, sealed.get(name) ?? '') !== value);
      if (changes.length === 0) return;
      for (const [name, value] of changes) sealed.set(name, seal(key, name, value));
      this.write({ key: record, entries: sealed });
      if (!quiet) this.changed.emit(changes.map(([name]) => name));
    });
  }

  /** Needs no key. */
  remove(names: string[]): Promise<void> {
    return this.inTurn(() => {
      const contents = names.length > 0 ? this.reload() : undefined;
      const entries = new Map(contents?.entries);
      const removed = names.filter((name) => entries.delete(name));
      if (!contents || removed.length === 0) return;
      this.write({ key: contents.key, entries });
      this.changed.emit(removed);
    });
  }

  async check(): Promise<Check> {
    const name = 'Vault';
    try {
      const contents = this.reload();
      if (!contents?.entries.size) return { name, status: 'ok', detail: 'No secret is stored yet.' };
      const key = await this.unlock(contents.key, { retryNow: true });
      const damaged = [...contents.entries].filter((entry) => unseal(key, ...entry) === undefined);
      if (damaged.length === 0) {
        return { name, status: 'ok', detail: `Its key is in ${this.places.describe(contents.key)}.` };
      }
      const detail = `These secrets are damaged: ${damaged.map(([entry]) => entry).join(', ')}.`;
      return { name, status: 'failed', detail, fix: 'Set them again with `patchbay secret set`.' };
    } catch (error) {
      const fix = `If it is lost for good, move ${this.file} away and enter the secrets again.`;
      return { name, status: 'failed', detail: messageOf(error), fix };
    }
  }

  private async keyForWriting(): Promise<{ record: KeyRecord; key: Buffer }> {
    const contents = this.reload();
    try {
      if (contents) return { record: contents.key, key: await this.unlock(contents.key, { retryNow: true }) };
    } catch (error) {
      // Only a vault with nothing in it may take a new key.
      if (contents?.entries.size) throw error;
    }
    const created = await this.places.create(this.patienceMs);
    this.unlocking = { keyId: created.record.id, key: Promise.resolve(created.key), retryAt: Infinity };
    return created;
  }

  private unlock(record: KeyRecord, { retryNow = false } = {}): Promise<Buffer> {
    const last = this.unlocking?.keyId === record.id ? this.unlocking : undefined;
    if (last && (retryNow ? last.retryAt === Infinity : Date.now() < last.retryAt)) return last.key;

    let someoneWasRefused = last !== undefined;
    const unlocking: Unlocking = {
      keyId: record.id,
      retryAt: Infinity,
      key: new Promise((resolve, reject) => {
        // Callers give up, but the request stays open: the user may yet answer the keychain's prompt.
        const patience = setTimeout(() => {
          someoneWasRefused = true;
          reject(this.places.unreachable(record, 'it has not answered yet'));
        }, this.patienceMs);
        this.places.fetch(record).then(
          (key) => {
            clearTimeout(patience);
            unlocking.key = Promise.resolve(key);
            resolve(key);
            for (const entry of this.contents?.entries ?? []) this.teach(unseal(key, ...entry) ?? '');
            if (someoneWasRefused) this.changed.emit(this.names());
          },
          (error: unknown) => {
            clearTimeout(patience);
            unlocking.retryAt = Date.now() + this.retryMs;
            reject(error);
          },
        );
      }),
    };
    this.unlocking = unlocking;
    return unlocking.key;
  }

  private teach(value: string): void {
    for (const secret of withInnerSecrets(value)) this.redactor.learn(secret);
  }

  private reload(): VaultContents | undefined {
    this.contents = readVaultFile(this.file);
    return this.contents;
  }

  private write(contents: VaultContents): void {
    writeVaultFile(this.file, contents);
    this.contents = contents;
  }

  private inTurn(write: () => void | Promise<void>): Promise<void> {
    const turn = this.lastWrite.then(write);
    this.lastWrite = turn.catch(() => {});
    return turn;
  }
}
