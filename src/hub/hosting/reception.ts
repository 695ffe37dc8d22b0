import type { Socket } from 'node:net';
import valid from 'semver/functions/valid';
import { z } from 'zod';
import { readLine, verifyClient, writeLine, type Hello, type Notice } from '../../control/handshake';
import { bridgeHelloSchema, hostKindSchema } from '../../model/control/hub';
import { UNCOMPILED } from '../../model/errors';

/** A bridge sends its environment, which no system lets grow this large. */
const MAX_HELLO_BYTES = 8 * 1024 * 1024;
const PROOF_LIMIT_MS = 30_000;

const helloSchema = z.object({
  candidate: z.object({ host: hostKindSchema, version: z.string().refine((version) => valid(version) !== null) }),
  bridge: bridgeHelloSchema.optional(),
});

/** Hears who is calling. Hangs up, and gives undefined, unless it is the owner and makes sense. */
export async function receive(socket: Socket, key: string): Promise<Hello | undefined> {
  const limit = setTimeout(() => socket.destroy(), PROOF_LIMIT_MS);
  const isOwner = await verifyClient(socket, key);
  clearTimeout(limit);
  if (!isOwner) return void socket.destroy();

  const hello = helloSchema.safeParse(await readLine(socket, MAX_HELLO_BYTES), UNCOMPILED).data;
  if (!hello) {
    const message = 'The running hub does not understand this version of Patchbay. Update it wherever it runs.';
    writeLine(socket, { notice: 'refused', message } satisfies Notice);
    socket.end().resume();
  }
  return hello;
}
