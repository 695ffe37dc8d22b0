import type { VNode } from 'preact';
import { serviceLimitsSchema } from '../../src/model/service';
import { Checkbox } from '../ui/toolkit';
import { Folded, TextSetting } from './controls';
import { type NumericLimit, type SectionProps, unitOf } from './form';

const LIMITS: [NumericLimit, label: string][] = [
  ['timeoutMs', 'Call time-out, in seconds'],
  ['startTimeoutMs', 'Start time-out, in seconds'],
  ['idleTimeoutMs', 'Stop when idle for, in seconds'],
  ['maxConcurrent', 'Calls at once'],
  ['callsPerMinute', 'Calls a minute'],
  ['retries', 'Retries'],
  ['breakerFailures', 'Circuit breaker threshold'],
  ['breakerCooldownMs', 'Circuit breaker cool-down, in seconds'],
];

export function LimitsSection({ form: { transport, limits, limitTexts }, errors, change }: SectionProps): VNode {
  const local = transport === 'stdio';
  const shown = (name: NumericLimit): string => {
    const saved = limits[name];
    return limitTexts[name] ?? (saved === undefined ? '' : String(saved / unitOf(name)));
  };
  return (
    <Folded title="Limits" open={LIMITS.some(([name]) => errors[name])}>
      {LIMITS.map(([name, label]) => (
        <TextSetting
          label={label}
          description={serviceLimitsSchema.shape[name].description}
          placeholder="Default"
          value={shown(name)}
          error={errors[name]}
          onInput={(text) => change({ limitTexts: { ...limitTexts, [name]: text } })}
        />
      ))}
      <Checkbox
        label={`Keep a used ${local ? 'process' : 'session'} until its caller leaves`}
        checked={limits.keepWhileConnected ?? local}
        onChange={(on) => change({ limits: { ...limits, keepWhileConnected: on === local ? undefined : on } })}
      />
      <Checkbox
        label="Also retry read-only and idempotent calls that may have reached the server"
        checked={limits.retryIdempotent ?? false}
        onChange={(on) => change({ limits: { ...limits, retryIdempotent: on || undefined } })}
      />
    </Folded>
  );
}
