import { Agent, ProxyAgent, type Dispatcher } from 'undici';
import type { Variables } from '../../model/connection';
import { getOrCreate } from '../../platform/memo';
import { extraCertificates, trustContext } from './certificates';

/** Pools of connections. Callers with the same proxy and certificates share one. */
export class Dispatchers {
  private readonly bySettings = new Map<string, Dispatcher>();

  get(url: URL, proxy: URL | undefined, variables: Variables): Dispatcher {
    const extra = [url, proxy].some((hop) => hop?.protocol === 'https:') ? extraCertificates(variables) : undefined;
    return getOrCreate(this.bySettings, JSON.stringify([proxy, extra]), () => {
      // Stated outright, or NODE_TLS_REJECT_UNAUTHORIZED in whichever process hosts the hub would switch checks off.
      const trust = extra && { secureContext: trustContext(extra), rejectUnauthorized: true };
      return proxy
        ? new ProxyAgent({ uri: proxy.href, requestTls: trust, proxyTls: trust, proxyTunnel: false })
        : new Agent({ connect: trust });
    });
  }

  async destroy(): Promise<void> {
    const all = [...this.bySettings.values()];
    this.bySettings.clear();
    await Promise.allSettled(all.map((dispatcher) => dispatcher.destroy()));
  }
}
