import { runFolder } from '../../control/seat';
import { VERSION } from '../../model/product';
import { Host } from './host';
import type { HostedHub } from './hosted-hub';
import { receive } from './reception';
import type { Tenure } from './tenure';

const SEAT_CHECK_MS = 2000;

/** Opens the hub's port and socket, and resolves once it has stopped. */
export async function governHub(hub: HostedHub, { orders, log, term, accept, onReady, stop }: Tenure): Promise<void> {
  const { id, home, host: kind } = orders;
  const onStopping = (reason: string): void => log.stopping(reason);
  const onFault = (error: unknown): void => log.fault(error);

  const endpoint = kind === 'command' ? undefined : await hub.listen();
  if (kind === 'serve' && endpoint?.state === 'failed') {
    await hub.close();
    throw new Error(`${endpoint.message} Give --port, or run: patchbay port move`);
  }

  log.note(`started: version ${VERSION}, host ${kind}, process ${process.pid}`);
  await new Promise<void>((onStopped) => {
    const identity = { id, pid: process.pid, host: kind, version: VERSION };
    const host = new Host({ hub, identity, onStopping, onFault, onStopped });
    accept((socket) => {
      receive(socket, term.seat.key)
        .then((hello) => hello && host.admit(socket, hello))
        .catch(onFault);
    });

    const checkSeat = async (): Promise<void> => {
      if (!(await term.isIntact())) host.stop(`its files in ${runFolder(home)} were deleted`);
    };
    setInterval(() => void checkSeat().catch(onFault), SEAT_CHECK_MS).unref();
    stop.addEventListener('abort', () => host.stop(String(stop.reason)));
    if (stop.aborted) host.stop(String(stop.reason));
    onReady();
  });
}
