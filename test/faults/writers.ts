import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Redactor } from '../../src/activity/redactor';
import type { ControlClient } from '../../src/model/control/contract';
import { HubError } from '../../src/model/errors';
import { Vault } from '../../src/registry/vault';

const SLOTS = 8;

/**
 * Writes ever higher numbers to a few slots through the hub, without pause, so that kills land in the middle of writes.
 * Before each write it reads the slot from disk: it must hold the last acknowledged number, or one whose fate is unknown.
 */
class Writer {
  acknowledged = 0;
  interrupted = 0;
  private readonly possible = Array.from({ length: SLOTS }, (): (number | undefined)[] => [undefined]);

  constructor(
    readonly name: string,
    private readonly write: (slot: number, value: number) => Promise<unknown>,
    private readonly read: (slot: number) => Promise<number | undefined>,
  ) {}

  async writeUntil(done: AbortSignal) {
    for (let value = 1; !done.aborted; value++) {
      const slot = value % SLOTS;
      await this.check(slot);
      try {
        await this.write(slot, value);
        this.possible[slot] = [value];
        this.acknowledged++;
      } catch (error) {
        if (!(error instanceof HubError && ['interrupted', 'unavailable'].includes(error.code))) throw error;
        this.possible[slot]!.push(value);
        this.interrupted++;
        await sleep(20);
      }
    }
  }

  async checkAll() {
    for (let slot = 0; slot < SLOTS; slot++) await this.check(slot);
  }

  private async check(slot: number) {
    const found = await this.read(slot);
    const possible = this.possible[slot]!;
    if (!possible.includes(found)) {
      throw new Error(`The ${this.name} lost a change: ${found} is not ${possible.join(' or ')}.`);
    }
  }
}

export async function registryWriter(home: string, hub: ControlClient) {
  for (let slot = 0; slot < SLOTS; slot++) await hub.call('agent.add', { name: `slot-${slot}` });
  return new Writer(
    'registry',
    (slot, callsPerDay) => hub.call('agent.update', { agent: `slot-${slot}`, changes: { callsPerDay } }),
    async (slot) => {
      const { agents } = JSON.parse(readFileSync(join(home, 'registry.json'), 'utf8'));
      return agents.find(({ name }) => name === `slot-${slot}`).callsPerDay;
    },
  );
}

export function vaultWriter(home: string, hub: ControlClient) {
  return new Writer(
    'vault',
    (slot, value) => hub.call('secret.set', { name: `slot-${slot}`, value: `secret-number-${value}` }),
    async (slot) => {
      const value = await new Vault(home, new Redactor()).get(`slot-${slot}`);
      return value === undefined ? undefined : Number(value.replace('secret-number-', ''));
    },
  );
}
