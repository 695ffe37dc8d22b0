import { appendFileSync, existsSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

const MAX_FILE_BYTES = 256 * 1024;
const MAX_ENTRY_LENGTH = 4000;
const FAILED = 'failed: ';
const STOPPING = 'stopping: ';

export function logFile(home: string): string {
  return join(home, 'logs', 'hub.log');
}

/** Notes the events in one hub's life. Synchronous, as a note may be the last thing that the hub does. */
export class HubLog {
  /** Replaced once the hub knows its secrets, which an unexpected error may quote. */
  scrub = (text: string): string => text;

  constructor(private readonly hub: { home: string; id: string }) {}

  note(text: string): void {
    const file = logFile(this.hub.home);
    try {
      const size = statSync(file, { throwIfNoEntry: false })?.size;
      // Not recursive: a state folder that the user has deleted stays deleted.
      if (!existsSync(dirname(file))) mkdirSync(dirname(file), 0o700);
      if (size !== undefined && size > MAX_FILE_BYTES) renameSync(file, `${file}.1`);
      const entry = text.slice(0, MAX_ENTRY_LENGTH);
      appendFileSync(file, `${new Date().toISOString()} ${this.hub.id} ${entry}\n`, { mode: 0o600 });
    } catch {
      // A full disk must not stop the hub, and there is nowhere else to say so.
    }
  }

  stopping(reason: string): void {
    this.note(STOPPING + reason);
  }

  /** Why the hub is ending. The first line is what windows show. */
  failure(reason: string): void {
    this.note(FAILED + this.scrub(reason));
  }

  /** An error that nothing expected, and that the hub survived. */
  fault(error: unknown): void {
    this.note(`fault: ${this.scrub(stackOf(error))}`);
  }
}

export function describeCrash(error: unknown): string {
  return `The hub crashed: ${stackOf(error)}`;
}

/** Why a hub went away without a word. Undefined if it stopped in good order, and only its word was lost. */
export async function causeOfDeath(
  home: string,
  { id, pid }: { id: string; pid: number },
): Promise<string | undefined> {
  const log = await readFile(logFile(home), 'utf8').catch(() => '');
  const logged = log.split(` ${id} ${FAILED}`)[1]?.split('\n', 1)[0];
  if (logged) return `${logged} (see ${logFile(home)})`;
  return log.includes(` ${id} ${STOPPING}`) ? undefined : `The hub (process ${pid}) ended without warning.`;
}

function stackOf(error: unknown): string {
  // Not `inspect`, which would print the error's properties, such as a request's headers.
  return (error instanceof Error && error.stack) || String(error);
}
