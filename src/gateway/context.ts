import type { AuditLog } from '../activity/audit-log';
import type { Redactor } from '../activity/redactor';
import type { RegistryStore } from '../registry/store';
import type { Pool } from '../upstream/pool';
import type { Approvals } from './approvals';
import type { Discovery } from './discovery';
import type { FileProblems } from './file-problems';
import type { Presence } from './presence';
import type { Quotas } from './quotas';
import type { State } from './state';
import type { ToolHistory } from './tool-history';

export interface GatewayDependencies {
  home: string;
  store: RegistryStore;
  pool: Pool;
  audit: AuditLog;
  redactor: Redactor;
}

/** What the gateway's parts share. */
export interface GatewayContext extends GatewayDependencies {
  /** Always the latest. */
  state: State;
  approvals: Approvals;
  discovery: Discovery;
  fileProblems: FileProblems;
  history: ToolHistory;
  presence: Presence;
  quotas: Quotas;
}
