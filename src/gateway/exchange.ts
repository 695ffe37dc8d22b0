import type { Catalog } from '../model/mcp';
import type { Exchange } from '../upstream/types';
import type { Channel } from './channel';
import type { Placement } from './outlook';

/** Lets a service talk back through a channel, within what policy allows at that moment. */
export function exchangeFor(
  channel: Channel,
  placement: Placement,
  authorize: (live?: Catalog) => void | Promise<void>,
): Exchange {
  const { tasks } = channel;
  let catalog: Catalog | undefined;
  return {
    peer: channel.peer,
    signal: channel.controller.signal,
    onProgress: channel.onProgress,
    logLevel: channel.logLevel,
    notify: (notification) => channel.notify(tasks?.forAgent(placement, notification) ?? notification),
    authorize: (live) => authorize((catalog = live)),
    async ask(requests, signal) {
      const shown = mapValues(requests, (request) => tasks?.forAgent(placement, request) ?? request);
      const answers = await channel.ask(shown, signal);
      try {
        await authorize(catalog);
      } catch (refusal) {
        // An older service would take a failed question as the user's "no" and go on, so the call itself is cut.
        channel.controller.abort(refusal);
        throw refusal;
      }
      return mapValues(answers, (answer) => tasks?.forService(answer) ?? answer);
    },
  };
}

function mapValues<Value>(record: Record<string, Value>, map: (value: Value) => Value): Record<string, Value> {
  return Object.fromEntries(Object.entries(record).map(([key, value]) => [key, map(value)]));
}
