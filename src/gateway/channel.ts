import { RPC, RpcError, type JsonObject } from '../model/mcp';
import type { Exchange, Peer } from '../upstream/types';
import type { Tasks } from './tasks';

/** A call's way back to whoever made it. Either end can cut the call short, with a `HubError` as the reason. */
export interface Channel extends Omit<Exchange, 'authorize' | 'signal'> {
  controller: Pick<AbortController, 'signal' | 'abort'>;
  /** Where the caller's tasks are kept. Without it, no service is asked for a task. */
  tasks?: Tasks;
}

function cannotAsk(): Promise<JsonObject> {
  return Promise.reject(new RpcError(RPC.methodNotFound, 'This caller cannot answer requests from a server.'));
}

/** For a caller that only takes a result, such as a REST client or the CLI. */
export function oneWayChannel(onProgress?: Channel['onProgress']): Channel {
  const peer: Peer = { notify: () => {}, ask: cannotAsk };
  return { controller: new AbortController(), peer, onProgress, notify: () => {}, ask: cannotAsk };
}
