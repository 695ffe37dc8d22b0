import { z } from 'zod';

// zod compiles each schema at its first use, which a launch pays for and few schemas earn back.
z.config({ jitless: true });
