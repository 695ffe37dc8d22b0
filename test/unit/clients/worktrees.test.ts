import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { node, servers, useRig, write, type Rig } from './rig';

for (const place of ['feature', 'shop/.claude/worktrees/feature']) {
  describe(`a linked worktree at ${place}`, () => {
    let rig: Rig;
    useRig((fresh) => (rig = fresh));
    const shared = { db: node('${PWD}/db.js'), docs: node('docs.js') };
    const scoped = () => rig.store.current.services.map(({ slug, scopes }) => [slug, ...scopes]);
    let shop: string;
    let feature: string;

    beforeEach(() => {
      [shop, feature] = [rig.project('shop'), join(rig.user, place)];
      rig.put('shop/.mcp.json', servers(shared));
      const author = ['-c', 'user.name=t', '-c', 'user.email=t@example.com'];
      for (const args of [['init'], ['add', '.'], ['commit', '-m', 'start'], ['worktree', 'add', feature]]) {
        execFileSync('git', [...author, ...args], { cwd: shop, stdio: 'ignore' });
      }
    });

    it("keeps its main checkout's services, and so their rules, even if it is scanned first", async () => {
      await rig.call('import.apply', { projects: [feature, shop] });
      await rig.call('import.apply', { projects: [feature] });
      assert.deepEqual(scoped(), [
        ['db', shop],
        ['docs', shop],
      ]);
    });

    it('gets a service of its own only where its branch differs, and pins none to the main checkout', async () => {
      await rig.call('import.apply', { projects: [shop] });
      const before = structuredClone(rig.store.current.services);
      write(join(feature, '.mcp.json'), servers({ ...shared, docs: node('new-docs.js') }));
      await rig.call('import.apply', { projects: [feature] });
      assert.deepEqual([rig.store.current.services.slice(0, 2), scoped().slice(2)], [before, [['docs', feature]]]);

      const { text } = await rig.call('client.export', { client: 'claude-desktop', root: feature });
      const { db, docs } = JSON.parse(text).mcpServers;
      assert.deepEqual([db.args, docs.args], [[`${feature}/db.js`], ['new-docs.js']]);
    });

    it("has its entries switched off by Connect, as the main checkout's services take their place", async () => {
      rig.put('.claude.json', { projects: { [shop]: {}, [feature]: {} } });
      await rig.call('import.apply', { projects: [shop] });
      const { notes, switchedOff } = await rig.call('client.connect', { client: 'claude-code' });
      assert.deepEqual([notes, switchedOff.length], [[], 4]);
    });
  });
}
