import { durationSchema } from '../model/service';

/** The pool's waits, in milliseconds. A service's own `limits` replace the first three. */
const DEFAULT_TIMINGS = {
  timeoutMs: 600_000,
  startTimeoutMs: 60_000,
  idleTimeoutMs: 300_000,
  /** How long an instance that was started only to list waits for a first call. */
  lingerMs: 10_000,
  /** How long a start may hold up the queue of starts. */
  startSlotMs: 2_000,
  /** How long tools wait for a service's other lists. */
  listGraceMs: 2_000,
  /** How long a service has to show that it is alive, after a call to it timed out. */
  probeMs: 5_000,
  /** How long what was read from an env file or a `${file:…}` stands. */
  fileFreshMs: 2_000,
};
export type Timings = typeof DEFAULT_TIMINGS;

/** How often the hub notes that its children still live. */
export const HEARTBEAT_MS = 30_000;

export function timingsFrom(variables: NodeJS.ProcessEnv): Timings {
  const idle = durationSchema.safeParse(Number(variables.MCP_CLIENT_IDLE_TIMEOUT_MS));
  return { ...DEFAULT_TIMINGS, ...(idle.success && { idleTimeoutMs: idle.data }) };
}

export function inSeconds(ms: number): string {
  return `${Number((ms / 1000).toFixed(1))} s`;
}
