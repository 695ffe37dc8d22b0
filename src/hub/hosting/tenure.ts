import type { Socket } from 'node:net';
import { standForElection, type Term } from '../../control/election';
import type { HubLog } from '../../control/hub-log';
import type { Orders, Report } from '../../control/launch/orders';
import { runFolder } from '../../control/seat';

/** What the winner of the election hands to the hub. */
export interface Tenure {
  orders: Orders;
  log: HubLog;
  term: Term;
  /** Gives `listener` every connection, those that came while the hub was loading too. */
  accept: (listener: (socket: Socket) => void) => void;
  onReady: () => void;
  /** Its reason goes to the log. */
  stop: AbortSignal;
}

/** Runs a hub until it has stopped. Rejects if it cannot start. */
export type Govern = (tenure: Tenure) => Promise<void>;

/**
 * A hub's life from election to release. A loser neither loads the hub nor touches its state. The caller ends the
 * thread or process as soon as this returns, so that nothing left over can write once the next hub does.
 */
export async function runTenure(
  { orders, log, stop }: Pick<Tenure, 'orders' | 'log' | 'stop'>,
  govern: Govern,
  report: (report: Report) => void,
): Promise<void> {
  const early: Socket[] = [];
  let onConnection = (socket: Socket): void => void early.push(socket);
  const term = await standForElection(orders.home, orders.id, (socket) => {
    // `close` follows every error, and is what each part acts on.
    socket.on('error', () => {});
    onConnection(socket);
  }).catch((error: Error) => {
    const advice = 'Check that the state folder can be written and has free space, or set PATCHBAY_HOME to another.';
    throw new Error(`The hub cannot start in ${runFolder(orders.home)}: ${error.message}. ${advice}`);
  });
  if (!term) return report({ outcome: 'lost' });

  const accept: Tenure['accept'] = (listener) => {
    onConnection = listener;
    for (const socket of early.splice(0)) listener(socket);
  };
  try {
    await govern({ orders, log, term, accept, stop, onReady: () => report({ outcome: 'won' }) });
  } finally {
    term.release();
  }
}
