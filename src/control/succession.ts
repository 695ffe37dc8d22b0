import compare from 'semver/functions/compare';
import { hostKindSchema } from '../model/control/hub';
import type { Candidate } from './handshake';

/**
 * Whether `incumbent` should give way to `challenger`. A part of the order (has the port, version, rank), so that
 * hosts never take turns for ever, and newer data is never handed back to an older version that cannot read it.
 */
export function supersedes(challenger: Candidate, incumbent: Candidate): boolean {
  if (challenger.host === 'command') return false;
  if (incumbent.host === 'command') return true;
  const age = compare(challenger.version, incumbent.version);
  if (age === 0) return rank(challenger) > rank(incumbent);
  // A bridge's hub ends with its users, which would leave a window or `serve` with nothing gained.
  return age > 0 && (challenger.host !== 'bridge' || incumbent.host === 'bridge');
}

function rank({ host }: Candidate): number {
  return hostKindSchema.options.indexOf(host);
}
