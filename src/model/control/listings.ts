import { z } from 'zod';
import { connectionSchema } from '../connection';
import { slugSchema } from '../slug-schema';
import { method, noInput } from './method';
import { serviceInfoSchema } from './services';

/** A server that the user can add: one of ours, or one from the MCP Registry. */
export const listingSchema = z.object({
  slug: slugSchema,
  title: z.string(),
  description: z.string(),
  version: z.string().optional(),
  homepage: z.string().optional(),
  /** Each input stands in it as `${vault:NAME}` until the listing is installed. */
  connection: connectionSchema,
  inputs: z.array(
    z.object({
      name: z.string(),
      description: z.string(),
      secret: z.boolean(),
      required: z.boolean(),
      default: z.string().optional(),
      /** The argument that comes before it, and is dropped with it if it is left empty. */
      flag: z.string().optional(),
    }),
  ),
});
export type Listing = z.infer<typeof listingSchema>;
export type ListingInput = Listing['inputs'][number];

export const listingMethods = {
  'listing.featured': method(noInput, z.array(listingSchema)),
  /** The only method that contacts the MCP Registry. */
  'listing.search': method(
    z.object({ query: z.string(), cursor: z.string().optional() }),
    z.object({ listings: z.array(listingSchema), nextCursor: z.string().optional() }),
  ),
  'listing.install': method(
    z.object({
      listing: listingSchema,
      values: z.record(z.string(), z.string()).default({}),
      scopes: z.array(z.string()).default([]),
    }),
    serviceInfoSchema,
  ),
};
