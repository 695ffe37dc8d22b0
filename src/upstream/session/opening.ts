import { HubError } from '../../model/errors';
import { RPC, type Catalog } from '../../model/mcp';
import { unlessAborted } from '../../platform/waiting';
import { abortReason, NotDelivered } from '../errors';
import { diagnose, isRefusal } from './diagnosis';
import { dialectsFor, type Dialect } from './dialects';
import type { LineSetup } from './line';
import { serviceError } from './service-client';
import { Session, type SessionOwner } from './session';

export interface Opening {
  setup: LineSetup;
  owner: SessionOwner;
  remembered: { dialect?: Dialect; catalog?: Catalog };
  signal: AbortSignal;
  /** Gets each session before it is opened, so that it can be closed at any moment. */
  trying: (session: Session) => void;
}

/** Tries each dialect that the service may speak, and gives the catalog of the first that works. */
export async function openSession({ setup, owner, remembered, signal, trying }: Opening): Promise<Catalog> {
  let firstFailure: HubError | undefined;
  let wrongEra: HubError | undefined;
  for (const dialect of dialectsFor(setup.destination.transport, remembered.dialect)) {
    if (signal.aborted) throw abortReason(signal);
    const session = new Session(setup, dialect, owner);
    trying(session);
    try {
      return await unlessAborted(signal, session.open(remembered.catalog));
    } catch (error) {
      const failure = startFailure(session, setup, error);
      if (signal.aborted || session.line.connected || failure.code === 'needs-sign-in') throw failure;
      // That a service speaks the other era is no reason to report, if that era fails too.
      if (serviceError(error)?.code === RPC.unsupportedVersion) wrongEra = failure;
      else firstFailure ??= failure;
      if (!isRefusal(error)) break;
      await session.line.close();
    }
  }
  throw firstFailure ?? wrongEra;
}

function startFailure({ line }: Session, { slug, destination }: LineSetup, cause: unknown): HubError {
  const { error } = line.explain(cause);
  const code = error instanceof HubError ? error.code : 'upstream';
  if (code === 'needs-sign-in' || code === 'cancelled' || code === 'interrupted') {
    return new HubError(code, error.message);
  }
  // One of the hub's own, about credentials, which already says it all.
  const verdict = diagnose(cause, false);
  if (verdict.kind === 'hub' && verdict.error instanceof NotDelivered && destination.transport !== 'stdio') {
    return verdict.error;
  }
  const what = line.connected ? 'list its tools' : destination.transport === 'stdio' ? 'start' : 'connect';
  return new NotDelivered(code, `${slug} could not ${what}: ${line.describe(cause)}`);
}
