import { writeSync } from 'node:fs';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { describeCrash, HubLog } from '../../control/hub-log';
import type { Orders, Report } from '../../control/launch/orders';
import { beat, makePulse, watchPulse } from '../../control/launch/pulse';
import type { ThreadData, ThreadOrders } from '../../control/launch/worker';
import { messageOf } from '../../model/errors';
import { runTenure, type Govern } from './tenure';

/** Runs `hub.js` in whichever of its roles it was started: a hub's process, a hub's thread, or a process's watchdog. */
export function enter(file: string, govern: Govern, preload?: (home: string) => void): void {
  if (isMainThread) return runAsProcess(file, govern);
  // Only startWorker and runAsProcess start this file as a thread.
  const data = workerData as ThreadData;
  if (data.role === 'watchdog') return runAsWatchdog(data);
  parentPort?.once('message', (first: ThreadOrders) => runAsThread(first, govern));
  if (data.preloadFor !== undefined) preload?.(data.preloadFor);
}

function runAsWatchdog({ orders, pulse }: ThreadOrders): void {
  watchPulse(pulse, orders.hangMs, (reason) => {
    new HubLog(orders).failure(reason);
    process.kill(process.pid, 'SIGKILL');
  });
}

function runAsThread({ orders, pulse }: ThreadOrders, govern: Govern): void {
  const stop = new AbortController();
  parentPort?.once('message', () => stop.abort('its host is closing'));
  beat(pulse, orders.hangMs);
  void run(orders, govern, stop.signal, (report) => parentPort?.postMessage(report));
}

function runAsProcess(file: string, govern: Govern): void {
  const [, , argument] = process.argv;
  if (!argument?.startsWith('{')) {
    console.error('This file is started by Patchbay itself. To run a hub, use "patchbay serve".');
    process.exit(2);
  }
  // Written by startHubProcess.
  const orders = JSON.parse(argument) as Orders;
  delete process.env.ELECTRON_RUN_AS_NODE;
  // Whoever started the hub stops reading once it has the report.
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

  const stop = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop.abort(`it received ${signal}`));

  const governWatched: Govern = (tenure) => {
    const workerData = { role: 'watchdog', orders, pulse: makePulse() } satisfies ThreadData;
    beat(workerData.pulse, orders.hangMs);
    new Worker(file, { workerData }).unref();
    return govern(tenure);
  };
  void run(orders, governWatched, stop.signal, (report) => {
    try {
      writeSync(process.stdout.fd, `\n${JSON.stringify(report)}\n`);
    } catch {
      // The starter has gone. Others may be waiting for this hub.
    }
  });
}

/** In a thread, `process.exit` ends that thread alone. */
async function run(orders: Orders, govern: Govern, stop: AbortSignal, report: (report: Report) => void): Promise<void> {
  const log = new HubLog(orders);
  process.on('uncaughtException', (error) => {
    log.failure(describeCrash(error));
    process.exit(1);
  });
  // One operation has failed unseen, which is no reason to cut off every agent's calls.
  process.on('unhandledRejection', (error) => log.fault(error));
  try {
    await runTenure({ orders, log, stop }, govern, report);
  } catch (error) {
    const message = messageOf(error);
    log.failure(message);
    report({ outcome: 'failed', message });
  }
  process.exit(0);
}
