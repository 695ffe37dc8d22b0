import type { z } from 'zod';
import type { errorCodeSchema, problemSchema } from './error-schemas';

// Types only, as a window and a command attach to the hub without loading zod.
export type ErrorCode = z.infer<typeof errorCodeSchema>;
export type Problem = z.infer<typeof problemSchema>;

/** A failure that the hub expects. Its message names the cause and the next step, and is fit to show. */
export class HubError extends Error {
  override readonly name: string = 'HubError';

  constructor(
    readonly code: ErrorCode,
    message: string,
    options?: ErrorOptions,
  ) {
    super(message, options);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasErrorCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** For a parse on the way to a launch. zod would first compile the schema, which takes thousands of parses to pay off. */
export const UNCOMPILED = { jitless: true };

/** Validates input from outside, and says which field is wrong. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown): z.output<Schema> {
  const parsed = schema.safeParse(input, UNCOMPILED);
  if (parsed.success) return parsed.data;
  throw new HubError('invalid', parsed.error.issues.map(describeIssue).join('; '));
}

export function describeIssue({ path, message }: z.core.$ZodIssue): string {
  return path.length > 0 ? `${path.join('.')}: ${message}` : message;
}
