import { HubError } from '../model/errors';
import { isJsonObject, type JsonObject } from '../model/mcp';
import type { Channel } from './channel';
import { exchangeFor } from './exchange';
import { refuseIfDenied, requireString, resolvePrompt, resolveResource, startLookup } from './targets';
import type { View } from './view';

/** Authorized like the prompt or resource that it is for, but neither counted nor audited: it comes per keystroke. */
export async function complete(view: View, params: JsonObject, channel: Channel): Promise<JsonObject> {
  const { ref } = params;
  if (!isJsonObject(ref)) throw new HubError('invalid', '"ref" must name a prompt or a resource template.');
  const lookup = startLookup(view, channel.controller.signal);
  const [field, resolve] = ref.type === 'ref/prompt' ? ['name', resolvePrompt] : ['uri', resolveResource];
  const target = await resolve(lookup, requireString(ref, field));
  const authorize = (): void => refuseIfDenied(target.judge());
  authorize();
  if (!target.offering.basis.catalog.capabilities.completions) return { completion: { values: [] } };

  const { service, caller } = target.placement;
  const request = { method: 'completion/complete', params: { ...params, ref: { ...ref, [field]: target.name } } };
  return view.context.pool.request(service, caller, request, exchangeFor(channel, target.placement, authorize));
}
