import { Agent, request } from 'node:http';
import type { HubLink } from '../../../src/control/link';

const MOST_IN_FLIGHT = 64;

/** Calls tools over REST, as a new agent named `load`, at a steady rate until it is stopped. */
export async function startLoad(hub: HubLink, callsASecond: number, callOf: (index: number) => object, root = '') {
  const { id, token } = await hub.call('agent.add', { name: 'load', allow: ['*'] });
  const { port } = (await hub.call('hub.status', {})).endpoint;
  const url = `http://127.0.0.1:${port}/api/v1/agent-callbacks/${id}/tools/invoke`;
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json', 'x-chronicle-root': root };
  const options = { method: 'POST', headers, agent: new Agent({ keepAlive: true }) };

  let [sent, ended, answered, due, last] = [0, 0, 0, 0, performance.now()];
  const timer = setInterval(() => {
    due = Math.min(callsASecond, due + ((performance.now() - last) * callsASecond) / 1000);
    last = performance.now();
    for (; due >= 1 && sent - ended < MOST_IN_FLIGHT; due--) {
      request(url, options, (response) => {
        response.resume();
        ended++;
        if (response.statusCode === 200) answered++;
      }).end(JSON.stringify(callOf(sent++)));
    }
  }, 5);

  return {
    /** Starts a count. Its result gives the calls a second that have succeeded since. */
    meter() {
      const [start, before] = [performance.now(), answered];
      return () => ((answered - before) * 1000) / (performance.now() - start);
    },
    stop: () => clearInterval(timer),
  };
}
