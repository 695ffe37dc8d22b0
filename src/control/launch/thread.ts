import type { Worker } from 'node:worker_threads';
import { describeCrash, HubLog } from '../hub-log';
import type { Orders, Report } from './orders';
import { makePulse, watchPulse } from './pulse';
import { startWorker, type ThreadOrders } from './worker';

/** Well past the 3 s that running calls get and the time that servers take to stop. */
const STOP_LIMIT_MS = 15_000;

/** A hub in a worker thread of this process. It never waits for this thread, which only watches it. */
export class HubThread {
  readonly report: Promise<Report>;
  readonly exited: Promise<unknown>;
  private readonly worker: Worker;

  /** Uses `warmThread` unless that has ended. */
  constructor(distFolder: string, orders: Orders, warmThread?: Worker) {
    const pulse = makePulse();
    const worker = warmThread && warmThread.threadId !== -1 ? warmThread : startWorker(distFolder);
    worker.postMessage({ orders, pulse } satisfies ThreadOrders);
    this.worker = worker;
    this.exited = new Promise((resolve) => worker.once('exit', resolve));
    this.report = new Promise((resolve) => {
      const fail = (reason: string): void => {
        new HubLog(orders).failure(reason);
        resolve({ outcome: 'failed', message: reason.replace(/\n.*/s, '') });
      };
      const watch = watchPulse(pulse, orders.hangMs, (reason) => {
        fail(reason);
        void worker.terminate();
      });
      worker.once('message', resolve).on('error', (error) => fail(describeCrash(error)));
      worker.once('exit', (code) => {
        clearInterval(watch);
        resolve({ outcome: 'failed', message: `The hub ended with code ${code} before it was ready.` });
      });
    });
  }

  async stop(): Promise<void> {
    this.worker.postMessage('stop');
    const limit = setTimeout(() => void this.worker.terminate(), STOP_LIMIT_MS);
    await this.exited;
    clearTimeout(limit);
  }
}
