import { HubError } from '../model/errors';
import { LIMITS } from '../model/limits';
import type { JsonObject } from '../model/mcp';
import type { Peer } from '../upstream/types';
import type { Placement } from './outlook';
import { qualifyUri } from './resource-map';
import { refuseIfDenied, resolveResource, startLookup, type Target } from './targets';
import type { View } from './view';

const MAX_SUBSCRIPTIONS = 1_000;

interface Subscription {
  controller: AbortController;
  ready: Promise<void>;
  /** Where it is held. */
  placement?: Placement;
  /** Whether it could not be made again, and waits for the agent's outlook to change. */
  dormant?: boolean;
}

/** One listener's resource subscriptions, by the URI that it asked for. */
export class Subscriptions {
  private readonly byUri = new Map<string, Subscription>();
  private readonly stopFollowing: () => void;

  constructor(
    private readonly view: View,
    private readonly peer: Peer,
    private readonly onUpdate: (params: JsonObject) => void,
  ) {
    this.stopFollowing = view.renewed.on(() => this.follow());
  }

  get uris(): string[] {
    return [...this.byUri.keys()];
  }

  async add(uri: string): Promise<void> {
    const existing = this.byUri.get(uri);
    if (existing && !existing.dormant) return existing.ready;
    if (uri.length > LIMITS.uriLength) {
      throw new HubError('invalid', `A URI to subscribe to may have at most ${LIMITS.uriLength} characters.`);
    }
    if (!existing && this.byUri.size >= MAX_SUBSCRIPTIONS) {
      throw new HubError('limited', `A session holds at most ${MAX_SUBSCRIPTIONS} subscriptions. Drop some first.`);
    }
    const subscription = this.start(uri);
    try {
      await subscription.ready;
    } catch (error) {
      if (this.byUri.get(uri) === subscription) this.remove(uri);
      throw error;
    }
  }

  /** Makes again one that the agent believes it has. Nobody could be told of a failure, so it is kept for later. */
  restore(uri: string): void {
    const subscription = this.start(uri);
    subscription.ready.catch(() => (subscription.dormant = true));
  }

  remove(uri: string): void {
    this.letGo(uri);
    this.byUri.delete(uri);
  }

  close(): void {
    this.stopFollowing();
    for (const uri of this.uris) this.remove(uri);
  }

  /** A subscription is held at one project's instance, so it must move when the agent does. */
  private follow(): void {
    const { outlook } = this.view;
    for (const [uri, { placement, dormant }] of this.byUri) {
      const moved = placement && outlook.placementOf(placement.service)?.caller.key !== placement.caller.key;
      if (dormant || moved) this.restore(uri);
    }
  }

  private start(uri: string): Subscription {
    this.letGo(uri);
    const subscription: Subscription = { controller: new AbortController(), ready: Promise.resolve() };
    this.byUri.set(uri, subscription);
    subscription.ready = this.open(uri, subscription);
    return subscription;
  }

  private letGo(uri: string): void {
    this.byUri.get(uri)?.controller.abort(new HubError('cancelled', 'The subscription was dropped.'));
  }

  private async open(uri: string, subscription: Subscription): Promise<void> {
    const { view } = this;
    const { signal } = subscription.controller;
    const target = await resolveResource(startLookup(view, signal), uri);
    refuseIfDenied(target.judge());
    const { service, caller, prefix } = (subscription.placement = target.placement);

    const listener: Peer = {
      ask: (request, askSignal) => this.peer.ask(request, askSignal),
      notify: (from, notification) => {
        if (!isStillAllowed(target)) return;
        if (notification.method !== 'notifications/resources/updated') return this.peer.notify(from, notification);
        const updated = String(notification.params?.uri);
        this.onUpdate({ ...notification.params, uri: target.qualified ? qualifyUri(updated, prefix) : updated });
      },
    };
    const stop = await view.context.pool.subscribe(service, caller, target.uri, listener);
    if (signal.aborted) stop();
    else signal.addEventListener('abort', stop);
  }
}

function isStillAllowed(target: Target): boolean {
  try {
    return target.judge().action !== 'deny';
  } catch {
    // The service has left the agent's scope, or the agent is gone.
    return false;
  }
}
