import type { HostKind } from '../model/control/hub';
import type { Candidate } from './handshake';

const HOST_NAMES: Record<HostKind, string> = {
  command: 'a Patchbay command',
  bridge: 'a process that a bridge started',
  window: 'an editor window',
  background: "an editor's background process",
  serve: '"patchbay serve"',
};

export function describeHost({ host, pid, version }: Candidate & { pid?: number }): string {
  return `${HOST_NAMES[host]} (${pid === undefined ? '' : `process ${pid}, `}version ${version})`;
}
