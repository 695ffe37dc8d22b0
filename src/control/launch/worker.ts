import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import type { Orders } from './orders';
import type { Pulse } from './pulse';

export interface ThreadOrders {
  orders: Orders;
  pulse: Pulse;
}

export type ThreadData = { role: 'hub'; preloadFor?: string } | ({ role: 'watchdog' } & ThreadOrders);

/** A thread that waits for `ThreadOrders`. Given a state folder, it loads the hub meanwhile. */
export function startWorker(distFolder: string, preloadFor?: string): Worker {
  const workerData: ThreadData = { role: 'hub', preloadFor };
  // The editor's own flags, such as its inspector port, are not meant for the hub.
  const worker = new Worker(join(distFolder, 'hub.js'), { workerData, execArgv: [] });
  // One that fails before it has orders is replaced, and the failure of that one is reported.
  return worker.on('error', () => {});
}
