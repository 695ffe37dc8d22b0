import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { round, timed, warmUp } from '../support/measure';
import { table, target, type Row } from '../support/report';
import { httpSession, type Session } from '../support/sessions';
import { settings } from '../support/settings';
import { Patchbay, stdioConnections } from '../support/subjects';
import { CONNECTIONS, countTools, echo, SERVICES, times, TOOLS_EACH } from '../support/workload';

const AGENTS = 50;
const GROWTH = 10;

export async function scale() {
  const [small, big] = [await atSize(1), await atSize(GROWTH)];
  table(
    `${SERVICES} services and ${AGENTS} agents, against ${GROWTH} times as many of each`,
    Object.keys(small).map((name) => ({
      '': name,
      '1×': small[name],
      [`${GROWTH}×`]: big[name],
      Growth: big[name]! / small[name]!,
    })),
  );
  target('the largest growth', Math.max(...Object.keys(small).map((name) => big[name]! / small[name]!)), {
    atMost: GROWTH,
  });
}

async function atSize(factor: number): Promise<Record<string, number>> {
  // Shared, or each agent that calls would get a process of its own, and those would be all that is measured.
  // The short idle time keeps the first launch from holding hundreds of processes at once.
  const fields = { sharing: 'all', limits: { idleTimeoutMs: 1000, keepWhileConnected: false } };
  const patchbay = new Patchbay({ connections: stdioConnections(SERVICES * factor), agents: AGENTS * factor, fields });
  const { origin, program, prefix, readyMs } = await patchbay.serveCached();
  const listAll = async (session) => assert.equal(await countTools(session), SERVICES * factor * TOOLS_EACH);

  const sessions: Session[] = [];
  const joiningMs = await timed(async () => {
    for (let agent = 0; agent < AGENTS * factor; agent++) {
      sessions.push(await httpSession(origin, 'legacy', patchbay.authorization(agent)));
      await listAll(sessions[agent]);
    }
  });
  const rss = program.memory().own;
  const lists = await round({ name: 'lists', program, workers: [() => listAll(sessions[0])] });

  const workers = times(CONNECTIONS, (worker) => {
    const own = sessions.filter((_, index) => index % CONNECTIONS === worker);
    let turn = 0;
    return () => echo(own[turn++ % own.length]!, prefix);
  });
  await warmUp({ name: 'warm-up', workers });
  const calls = await round({ name: 'calls', program, workers });
  await program.stop();
  return {
    'Launch to a complete list, ms': readyMs,
    "An agent's handshake and first list, ms": joiningMs / sessions.length,
    'A later list, ms': lists.medianMs,
    'RSS with all sessions open, MB': rss,
    'CPU for a small call, µs': calls.cpuMicroseconds,
    'Median small call, ms': calls.medianMs,
    'p99 small call, ms': calls.p99Ms,
  };
}

const STAGES = 10;
const CALLS_PER_VISIT = 250;
const BRIDGE_EVERY = 40;
const SETTLE_MS = 3000;

/** Agents come, call and go: in both eras, half of them without ending their session, and some through a bridge. */
export async function soak() {
  const patchbay = new Patchbay({ agents: 4 });
  const { origin, program, prefix } = await patchbay.serveCached();

  async function visit(number: number) {
    const agent = number % patchbay.tokens.length;
    const era = number % 3 === 0 ? 'modern' : 'legacy';
    const session: Session & { abandon?: Session['close'] } =
      number % BRIDGE_EVERY === 0
        ? (await patchbay.bridge(agent)).session
        : await httpSession(origin, era, patchbay.authorization(agent));
    assert.equal(await countTools(session), SERVICES * TOOLS_EACH);
    for (let call = 0; call < CALLS_PER_VISIT; call++) await echo(session, prefix);
    await (number % 2 === 1 && session.abandon ? session.abandon() : session.close());
  }

  const stages: (Row & { 'RSS, MB': number; Handles: number; Processes: number })[] = [];
  let visits = 0;
  for (let stage = 1; stage <= STAGES; stage++) {
    const before = visits;
    const ms = await timed(() =>
      Promise.all(
        times(CONNECTIONS, async () => {
          while (visits * CALLS_PER_VISIT < (settings.records * stage) / STAGES) await visit(visits++);
        }),
      ),
    );
    await sleep(SETTLE_MS);
    const { own, processes } = program.memory();
    const perSecond = ((visits - before) * CALLS_PER_VISIT * 1000) / ms;
    stages.push({
      Calls: visits * CALLS_PER_VISIT,
      'Per second': perSecond,
      'RSS, MB': own,
      Handles: program.handles(),
      Processes: processes,
    });
  }
  table('The hub after each tenth of the soak', stages);

  // The garbage collector makes single readings jump, and the first stages still warm up.
  const growth = (key) =>
    Math.min(...stages.slice(-3).map((row) => Number(row[key]))) /
    Math.min(...stages.slice(2, 5).map((row) => Number(row[key])));
  for (const key of ['RSS, MB', 'Handles', 'Processes']) {
    target(`"${key}" at the end over the same a third of the way in`, growth(key), { atMost: 1.1 });
  }
}
