import { z } from 'zod';
import { MAX_SLUG_LENGTH } from './slug';

// Separators never double or trail, so the `__` in a published name can only be the one after the slug.
export const slugSchema = z
  .string()
  .max(MAX_SLUG_LENGTH)
  .regex(/^[a-z0-9]+([_-][a-z0-9]+)*$/, 'Use lower-case letters and digits, with single - or _ between them');
