import assert from 'node:assert/strict';
import { join } from 'node:path';
import { filesIn, node, read, servers, useRig, type Rig } from './rig';

describe("switching a tool's own entries off", () => {
  let rig: Rig;
  useRig((fresh) => (rig = fresh));

  it("leaves a Codex entry on until the hub also serves a project's entry that builds on it", async () => {
    const project = rig.project('app');
    const trust = `[projects.${JSON.stringify(project)}]\ntrust_level = "trusted"`;
    const file = rig.put('.codex/config.toml', `[mcp_servers.db]\ncommand = "pg"\n${trust}`);
    rig.put('app/.codex/config.toml', '[mcp_servers.db.env]\nDB = "app"');
    await rig.call('import.apply', { files: [file] });
    const first = await rig.call('client.connect', { client: 'codex' });
    assert.deepEqual(first.switchedOff, []);
    assert.match(first.notes[0], /app.*config.toml would go off with it, and it is not in the hub/);

    await rig.call('import.apply', {});
    const second = await rig.call('client.connect', { client: 'codex' });
    assert.deepEqual([second.switchedOff, second.notes], [['db'], []]);
  });

  it('is not taken by a later import for the wish of the user', async () => {
    const project = rig.project('app');
    rig.put(
      '.codex/config.toml',
      '[mcp_servers.db]\ncommand = "pg"\n[mcp_servers.old]\ncommand = "x"\nenabled = false',
    );
    rig.put('.claude.json', { projects: { [project]: {} } });
    rig.put('app/.mcp.json', servers({ web: node('a') }));
    await rig.call('import.apply', { projects: [project] });
    for (const client of ['codex', 'claude-code']) await rig.call('client.connect', { client });

    rig.store.update((draft) => (draft.services = []));
    rig.put('app/.codex/config.toml', '[mcp_servers.db.env]\nDB = "app"');
    await rig.call('import.apply', { projects: [project] });
    assert.deepEqual(
      rig.store.current.services.map(({ slug, enabled }) => `${slug} ${enabled}`),
      ['db true', 'old false', 'web true', 'db true'],
    );
  });

  it('leaves a copy of the file as it was before, however many imports and edits follow', async () => {
    const original = read(rig.put('.cursor/mcp.json', servers({ a: node('a') })));
    await rig.call('import.apply', {});
    for (const round of [1, 2, 3, 4, 5, 6]) {
      await rig.call('client.connect', { client: 'cursor', via: round % 2 ? 'stdio' : 'http' });
      await rig.call('import.apply', { text: `node server-${round}.js` });
    }
    const copies = filesIn(join(rig.home, 'backups')).filter((file) => file.endsWith('mcp.json'));
    assert.ok(copies.map(read).includes(original));
  });

  it("gives the cause of a failed start without the server's whole output", async () => {
    rig.put('.cursor/mcp.json', servers({ a: node('a') }));
    await rig.call('import.apply', {});
    rig.hub.health.a = { state: 'failed', error: 'it exited with code 1. Its last output:\nError\n  at main' };
    const { notes } = await rig.call('client.connect', { client: 'cursor' });
    assert.match(notes[0], /could not reach a \(it exited with code 1\)\.$/);
  });
});
