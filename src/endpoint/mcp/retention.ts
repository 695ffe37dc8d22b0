import { CONNECTED_MS } from '../../gateway/view-cache';
import type { Conversation } from './conversation';
import { Session } from './session';

/** Many clients leave without DELETE. Of one caller's sessions that are this quiet, a few keep its processes for all. */
const ABANDONED_MS = 20_000;
const ABANDONED_KEPT = 8;
/** How long a quiet conversation keeps its place when another needs it. */
const CROWDED_MS = 5 * 60_000;

/**
 * The keys of the conversations that have been quiet for longer than they may, quietest first. A session that leaves
 * memory stays on disk, and comes back when it is used. `newcomer` is an agent that needs a place when none is free.
 */
export function overdue(open: ReadonlyMap<string, Conversation>, now: number, newcomer?: string): string[] {
  const givesWay = newcomer === undefined ? undefined : greediest([...open.values()], newcomer);
  const abandoned = new Map<string, number>();

  const allowedMs = (conversation: Conversation): number => {
    const { visitor } = conversation.view;
    if (givesWay?.has(visitor.agentId)) return 0;
    const looksAbandoned = conversation instanceof Session && now - conversation.lastSeen >= ABANDONED_MS;
    if (looksAbandoned && count(abandoned, JSON.stringify(visitor)) > ABANDONED_KEPT) return ABANDONED_MS;
    return givesWay ? CROWDED_MS : CONNECTED_MS;
  };

  // A conversation on a bridge lasts as long as the bridge does.
  const quiet = [...open].filter(([, { active, view }]) => !active && view.visitor.bridgeId === undefined);
  const newestFirst = quiet.sort(([, a], [, b]) => b.lastSeen - a.lastSeen);
  return newestFirst.flatMap(([key, each]) => (now - each.lastSeen >= allowedMs(each) ? [key] : [])).reverse();
}

/** The agents that hold the most give way to any other at once, so that they cannot shut it out. */
function greediest(conversations: Conversation[], newcomer: string): Set<string> {
  const held = new Map<string, number>();
  for (const { view } of conversations) count(held, view.visitor.agentId);
  const most = Math.max(...held.values());
  return new Set(held.get(newcomer) === most ? [] : [...held.keys()].filter((agentId) => held.get(agentId) === most));
}

function count(counts: Map<string, number>, key: string): number {
  const counted = (counts.get(key) ?? 0) + 1;
  counts.set(key, counted);
  return counted;
}
