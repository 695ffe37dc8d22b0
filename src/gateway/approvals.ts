import { randomUUID } from 'node:crypto';
import type { Approval, ApprovalAnswer } from '../model/control/tools';
import { HubError } from '../model/errors';

/** An editor window or a terminal where the user can answer. */
export interface Approver {
  owns(project: string): boolean;
  ask(approval: Approval): void;
  settled(id: string): void;
}

interface Waiting {
  approval: Approval;
  asked: Set<Approver>;
  /** Whether it has gone beyond the project's own window. */
  open: boolean;
  settle(outcome: ApprovalAnswer | HubError): void;
}

const OWNER_ONLY_MS = 15_000;

/** Calls that wait for the user's answer. */
export class Approvals {
  private readonly approvers = new Set<Approver>();
  private readonly waiting = new Map<string, Waiting>();

  get pending(): Approval[] {
    return [...this.waiting.values()].map(({ approval }) => approval);
  }

  /** Returns the function that withdraws the approver. */
  register(approver: Approver): () => void {
    this.approvers.add(approver);
    for (const waiting of this.waiting.values()) this.offer(waiting);
    return () => {
      this.approvers.delete(approver);
      for (const waiting of this.waiting.values()) {
        waiting.asked.delete(approver);
        this.offer(waiting);
      }
    };
  }

  /** Rejects unless the user says yes in time. */
  request(call: Omit<Approval, 'id' | 'expiresAt'>, timeoutMs: number, signal: AbortSignal): Promise<ApprovalAnswer> {
    return new Promise((resolve, reject) => {
      const approval = { ...call, id: randomUUID().slice(0, 8), expiresAt: Date.now() + timeoutMs };
      const withdraw = (): void => waiting.settle(refusal(approval, 'the call ended first'));
      const expiry = setTimeout(() => waiting.settle(refusal(approval, 'no answer came in time')), timeoutMs);
      const widening = setTimeout(() => this.offer(waiting, true), Math.min(OWNER_ONLY_MS, timeoutMs / 3));
      const waiting: Waiting = {
        approval,
        asked: new Set(),
        open: false,
        settle: (outcome) => {
          clearTimeout(expiry);
          clearTimeout(widening);
          signal.removeEventListener('abort', withdraw);
          this.waiting.delete(approval.id);
          for (const approver of waiting.asked) approver.settled(approval.id);
          if (outcome instanceof HubError) reject(outcome);
          else resolve(outcome);
        },
      };
      this.waiting.set(approval.id, waiting);
      signal.addEventListener('abort', withdraw);
      if (signal.aborted) withdraw();
      else this.offer(waiting);
    });
  }

  answer(id: string, answer: ApprovalAnswer): void {
    const waiting = this.waiting.get(id);
    if (!waiting) {
      throw new HubError('not-found', 'That call no longer waits: it was answered, cancelled or timed out.');
    }
    waiting.settle(answer === 'deny' ? refusal(waiting.approval, 'the user denied it') : answer);
  }

  private offer(waiting: Waiting, toEveryone = false): void {
    const { approval, asked } = waiting;
    const everyone = [...this.approvers];
    if (everyone.length === 0) {
      return waiting.settle(
        refusal(approval, 'there is nobody to ask. Open an editor window, or run: patchbay approvals watch'),
      );
    }
    const owners = everyone.filter((approver) => approval.project !== undefined && approver.owns(approval.project));
    waiting.open ||= toEveryone || owners.length === 0;
    for (const approver of waiting.open ? everyone : owners) {
      if (!asked.has(approver)) approver.ask(approval);
      asked.add(approver);
    }
  }
}

function refusal({ server, tool }: Approval, cause: string): HubError {
  return new HubError('forbidden', `${server}.${tool} needs the user's approval, and was not run: ${cause}.`);
}
