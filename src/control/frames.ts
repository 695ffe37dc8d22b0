import { z } from 'zod';
import type { ErrorCode } from '../model/errors';
import type { Notice } from './handshake';

// The control API on the wire: one JSON frame a line.

export const clientFrameSchema = z.union([
  z.object({ id: z.int(), method: z.string(), input: z.unknown().optional() }),
  z.object({ cancel: z.int() }),
  /** The client is done. A hub that ran for it alone stops before it hangs up. */
  z.object({ leave: z.literal(true) }),
  /** A window's `runInBackground` changed. */
  z.object({ host: z.enum(['window', 'background']) }),
]);
export type ClientFrame = z.infer<typeof clientFrameSchema>;

export type HubFrame =
  | { id: number; output?: unknown; error?: { code: ErrorCode; message: string } }
  | { event: string; data: unknown }
  /** The last frame. Every call that the hub began has been answered, so the others never ran. */
  | Extract<Notice, { notice: 'leaving' }>;
