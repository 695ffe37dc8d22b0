import { z } from 'zod';

export const errorCodeSchema = z.enum([
  'invalid',
  'unauthorized',
  'forbidden',
  'not-found',
  'ambiguous',
  'conflict',
  'disabled',
  'limited',
  'stopped',
  'needs-value',
  'needs-sign-in',
  'upstream',
  'timeout',
  'breaker-open',
  'cancelled',
  /** The hub stopped while the call ran, so its outcome is unknown. */
  'interrupted',
  'storage',
  'unavailable',
]);

/** Something wrong that the user should see, but that stops nothing else. */
export const problemSchema = z.object({
  file: z.string().optional(),
  line: z.number().optional(),
  message: z.string(),
});
