import { AuditLog } from '../activity/audit-log';
import { Redactor } from '../activity/redactor';
import { TrafficRing } from '../activity/traffic';
import { Endpoint } from '../endpoint/endpoint';
import { Gateway } from '../gateway/gateway';
import type { HostKind } from '../model/control/hub';
import { RegistryStore } from '../registry/store';
import { Vault } from '../registry/vault';
import { Pool } from '../upstream/pool';
import { Remotes } from '../upstream/remote/remotes';
import { Audience } from './audience';
import { Port } from './port';

export interface HubOptions {
  home: string;
  host: HostKind;
  /** Overrides the port in the settings. */
  port?: number;
  /** Where the bundles are. */
  distFolder: string;
}

/** The hub's parts, from the bottom layer up. */
export interface HubParts {
  options: HubOptions;
  redactor: Redactor;
  audit: AuditLog;
  traffic: TrafficRing;
  store: RegistryStore;
  vault: Vault;
  remotes: Remotes;
  pool: Pool;
  gateway: Gateway;
  endpoint: Endpoint;
  port: Port;
  audience: Audience;
}

export function createParts(options: HubOptions): HubParts {
  const { home } = options;
  const redactor = new Redactor();
  const store = new RegistryStore(home);
  const audit = new AuditLog({ home, redactor, maxBytes: () => store.current.settings.auditMaxBytes });
  const traffic = new TrafficRing(redactor);
  const vault = new Vault(home, redactor);
  const remotes = new Remotes({ vault, redactor });
  const pool = new Pool({ home, vault, redactor, traffic, remotes });
  pool.sync(store.current.services);
  // Before the gateway listens, so that it never asks the pool for a service that the pool has not heard of.
  store.changed.on(({ after }) => pool.sync(after.services));
  const gateway = new Gateway({ home, store, pool, audit, redactor });
  const endpoint = new Endpoint(home, gateway, traffic);
  const port = new Port(endpoint.http, store, options.port);
  const audience = new Audience();
  return { options, redactor, audit, traffic, store, vault, remotes, pool, gateway, endpoint, port, audience };
}
