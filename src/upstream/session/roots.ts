import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../../model/mcp';
import { atMost } from '../../platform/waiting';

const ASK_PATIENCE_MS = 500;
const DIGEST_MS = 50;

export function listRoots(folders: readonly string[]): JsonObject {
  return { roots: folders.map((folder) => ({ uri: pathToFileURL(folder).href, name: basename(folder) })) };
}

/** The roots that a legacy service is given when it asks. */
export class OfferedRoots {
  private asked = false;
  private onAsked: (() => void) | undefined;

  constructor(
    private folders: readonly string[],
    private readonly ping: () => Promise<unknown>,
  ) {}

  answer(): JsonObject {
    this.asked = true;
    this.onAsked?.();
    return listRoots(this.folders);
  }

  /** Says whether they differ from those before. */
  replace(folders: readonly string[]): boolean {
    const changed = folders !== this.folders && !isDeepStrictEqual(folders, this.folders);
    this.folders = folders;
    return changed;
  }

  /** After a change: waits for a service that cares about roots to fetch them. */
  async fetched(): Promise<void> {
    if (!this.asked) return;
    await atMost(ASK_PATIENCE_MS, new Promise<void>((resolve) => (this.onAsked = resolve)));
    await this.digested();
  }

  /** Nothing says when a service has taken its roots in, and a call that overtakes them is judged by the old ones. */
  async digested(): Promise<void> {
    if (!this.asked) return;
    // The pause counts from when the service has read the answer, which on a busy machine is long after it was given.
    await atMost(ASK_PATIENCE_MS, this.ping());
    await sleep(DIGEST_MS);
  }
}
