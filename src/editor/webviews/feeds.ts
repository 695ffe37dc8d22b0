import type { HubLink } from '../../control/link';
import type { TrafficEntry } from '../../model/activity';
import type { Feed } from '../../model/webview';

type Stop = () => void;

/** All that the hub keeps. */
const BACKLOG = 2000;

/** A window's pages share its one connection, so the hub sends a feed for as long as any of them watches it. */
export class Feeds {
  private readonly watchers: Record<Feed, number> = { traffic: 0, audit: 0 };

  constructor(private readonly hub: HubLink) {}

  audit(listener: () => void): Stop {
    return this.watch('audit', this.hub.on('audit', listener));
  }

  /** Gives the recent entries, then the live ones, in order. */
  traffic(listener: (entries: TrafficEntry[]) => void): Stop {
    let early: TrafficEntry[] | undefined = [];
    const stop = this.watch(
      'traffic',
      this.hub.on('traffic', (entries) => {
        if (early) early = early.concat(entries);
        else listener(entries);
      }),
    );
    void this.hub
      .call('traffic.recent', { limit: BACKLOG })
      .catch((): TrafficEntry[] => [])
      .then((recent) => {
        listener(recent.concat(early ?? []));
        early = undefined;
      });
    return stop;
  }

  private watch(feed: Feed, stopListening: Stop): Stop {
    this.watchers[feed]++;
    this.tellHub(feed, true);
    return () => {
      stopListening();
      if (--this.watchers[feed] === 0 && this.hub.state.state === 'attached') this.tellHub(feed, false);
    };
  }

  private tellHub(feed: Feed, on: boolean): void {
    // This fails only when the hub goes away, and pages watch afresh once it is back.
    this.hub.call(`${feed}.watch`, { on }).catch(() => {});
  }
}
