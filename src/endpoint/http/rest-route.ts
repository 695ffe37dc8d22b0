import type { IncomingMessage } from 'node:http';
import { z } from 'zod';
import { oneWayChannel } from '../../gateway/channel';
import { staticTools } from '../../gateway/static-tools';
import { HubError, parseInput } from '../../model/errors';
import { parseRelayedJson } from '../../platform/relayed-json';
import { toFrame } from '../frame';
import type { ConversationParts } from '../mcp/conversation';
import type { Arrival } from '../mcp/opening';
import { relayedObjectSchema, textSchema } from '../mcp/wire';
import { Tap } from '../tap';
import { HttpError, type BodyReader } from './request';
import type { Responder } from './responder';

const invocationSchema = z.object({
  tool: textSchema.min(1),
  params: relayedObjectSchema.nullish(),
  callId: textSchema.max(200).nullish(),
  // MCP's word for them. If it were ignored, the tool would run with none.
  arguments: z.never('This route takes them as "params"').optional(),
});

/** The two routes for agents that have no MCP client. */
export class RestRoute {
  constructor(
    private readonly parts: ConversationParts,
    private readonly bodies: BodyReader,
  ) {}

  async list(http: IncomingMessage, responder: Responder, arrival: Arrival): Promise<void> {
    requireMethod(http, 'GET');
    const tools = await staticTools(this.parts.gateway.views.get({ ...arrival, capabilities: {} }));
    responder.json(200, toFrame({ tools }));
  }

  async invoke(http: IncomingMessage, responder: Responder, arrival: Arrival): Promise<void> {
    requireMethod(http, 'POST');
    const { gateway, traffic, openRequests } = this.parts;
    const body = await this.bodies.read(http);
    const { tool, params, callId } = parseInput(invocationSchema, parseBody(body));
    const view = gateway.views.get({ ...arrival, capabilities: {} });
    const channel = oneWayChannel();
    responder.onHangUp = () => channel.controller.abort(new HubError('cancelled', 'The agent hung up.'));

    const request = { method: 'tools/call', params: { name: tool, arguments: params ?? {} } } as const;
    const invocation = { ...request, callId: callId ?? undefined };
    await openRequests.hold(view, { ...invocation, text: body }, 1, async () => {
      const result = await new Tap(traffic, view).around(request, () =>
        gateway.pipeline.run(view, invocation, channel),
      );
      responder.json(200, toFrame({ success: true, result }));
    });
  }
}

function requireMethod({ method }: IncomingMessage, allow: string): void {
  if (method !== allow) throw new HttpError(405, `Use ${allow} on this route.`, { allow });
}

function parseBody(text: string): unknown {
  try {
    return parseRelayedJson(text);
  } catch (error) {
    if (error instanceof HubError) throw error;
    throw new HubError('invalid', 'The body must be JSON, such as {"tool": "service.tool", "params": {}}.');
  }
}
