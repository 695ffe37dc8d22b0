import assert from 'node:assert/strict';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, readdirSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { randomUUID } from 'node:crypto';
import { socketAddress } from '../../../src/control/address';
import { standForElection } from '../../../src/control/election';
import { verifyClient, verifyHub } from '../../../src/control/handshake';
import { connectTo, runFolder, seatFile } from '../../../src/control/seat';
import { supersedes } from '../../../src/control/succession';
import { hostKindSchema } from '../../../src/model/control/hub';
import { scratchFolder } from '../../support/scratch-home';

const stand = (home) => standForElection(home, randomUUID().slice(0, 8), (socket) => socket.destroy());

describe('the election', () => {
  it('has one winner among any number of candidates, round after round', async () => {
    const home = scratchFolder();
    for (let round = 0; round < 20; round++) {
      const winners = (await Promise.all(Array.from({ length: 20 }, () => stand(home)))).filter((term) => term);
      assert.equal(winners.length, 1);
      winners[0]!.release();
    }
    assert.deepEqual(readdirSync(runFolder(home)), ['20.seat']);
  });

  it('never has two holders while candidates keep coming and going', async () => {
    const home = scratchFolder();
    let holders = 0;
    let terms = 0;
    const campaign = async () => {
      while (terms < 100) {
        const term = await stand(home);
        if (!term) continue;
        assert.equal(++holders, 1);
        terms++;
        assert.ok(await term.isIntact());
        holders--;
        term.release();
      }
    };
    await Promise.all(Array.from({ length: 8 }, campaign));
  });

  it('passes over a seat that a power cut left empty', async () => {
    const home = scratchFolder();
    mkdirSync(runFolder(home));
    writeFileSync(seatFile(home, 7), '');
    (await stand(home))!.release();
    assert.deepEqual(readdirSync(runFolder(home)), ['8.seat']);
  });

  it('is the same through a link to the state folder, and separate in a copy of it', async () => {
    const [home, copy, alias] = [scratchFolder(), scratchFolder(), join(scratchFolder(), 'alias')];
    const term = (await stand(home))!;
    symlinkSync(home, alias, 'junction');
    cpSync(home, copy, { recursive: true, filter: (file) => !file.endsWith('.sock') });
    assert.equal(await stand(alias), undefined);
    (await stand(copy))!.release();
    assert.ok(await term.isIntact());
    term.release();
  });

  it('works in a state folder whose path is too long for a socket', async () => {
    const home = join(scratchFolder(), 'папка'.repeat(12));
    const term = (await stand(home))!;
    assert.equal(await stand(home), undefined);
    term.release();
    assert.ok(!existsSync(term.seat.address));
  });

  it('keeps the seat and the socket from other users', async function () {
    // Windows has no modes; there the profile folder's access list and the proof below do this.
    if (process.platform === 'win32') this.skip();
    const home = scratchFolder();
    const term = (await stand(home))!;
    for (const file of [runFolder(home), seatFile(home, 1), term.seat.address]) {
      assert.equal(statSync(file).mode & 0o77, 0);
    }
    term.release();
  });

  it('picks an address that each platform can bind', () => {
    assert.equal(socketAddress('C:\\Users\\a\\.patchbay\\run', 'ab', 'win32'), '\\\\.\\pipe\\patchbay-ab');
    assert.equal(socketAddress('/home/a/.patchbay/run', 'ab', 'linux'), '/home/a/.patchbay/run/ab.sock');
    assert.equal(socketAddress(`/${'é'.repeat(50)}`, 'ab', 'darwin'), '/tmp/patchbay-ab.sock');
  });
});

describe('the proof of the key', () => {
  async function meet(hubKey, clientKey) {
    const address = socketAddress(scratchFolder(), randomUUID().slice(0, 8));
    const server = createServer().listen(address);
    const hubVerdict = once(server, 'connection').then(([socket]) => verifyClient(socket, hubKey));
    const socket = (await connectTo({ address } as any))!;
    const clientVerdict = await verifyHub(socket, clientKey);
    socket.end();
    server.close();
    return [clientVerdict, await hubVerdict];
  }

  it('satisfies both ends when they have the same key', async () => {
    assert.deepEqual(await meet('key', 'key'), ['genuine', true]);
  });

  it('satisfies neither when they do not', async () => {
    assert.deepEqual(await meet('key', 'other'), ['impostor', false]);
  });
});

describe('the order of hosts', () => {
  const of = (host, version = '1.0.0') => ({ host, version });

  it('goes by rank within a version', () => {
    const kinds = hostKindSchema.options;
    for (const a of kinds) {
      for (const b of kinds) assert.equal(supersedes(of(a), of(b)), kinds.indexOf(a) > kinds.indexOf(b), `${a} ${b}`);
    }
  });

  it('lets a newer version in, and an older one only in place of a command', () => {
    assert.ok(supersedes(of('window', '1.10.0'), of('serve', '1.9.0')));
    assert.ok(supersedes(of('bridge', '1.0.0'), of('bridge', '1.0.0-beta.1')));
    assert.ok(!supersedes(of('serve'), of('bridge', '2.0.0')));
    assert.ok(!supersedes(of('bridge', '2.0.0'), of('window')));
    assert.ok(!supersedes(of('command', '2.0.0'), of('window')));
    assert.ok(supersedes(of('bridge'), of('command', '2.0.0')));
  });

  it('has no circle, so hosts never take turns for ever', () => {
    let left = hostKindSchema.options.flatMap((host) =>
      ['1.0.0', '2.0.0', '3.0.0'].map((version) => of(host, version)),
    );
    while (left.length > 0) {
      const beaten = left.filter((b) => left.some((a) => supersedes(a, b)));
      assert.ok(beaten.length < left.length);
      left = beaten;
    }
  });
});
