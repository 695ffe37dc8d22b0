import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { connectAgent, openSession, rpc } from '../support/agents';
import { eventually } from '../support/eventually';
import { cleanUp, folder, startHub } from '../support/hub';
import { scratchFolder } from '../support/scratch-home';

const rootsOf = (path: string) => ({ roots: [{ uri: pathToFileURL(path).href }] });

describe('roots, projects and scope', () => {
  afterEach(cleanUp);

  async function twoProjects() {
    const hub = await startHub();
    const base = scratchFolder();
    const [shop, blog] = [folder(base, 'shop'), folder(base, 'блог')];
    const tools = ['whoami', 'ask'];
    await hub.addMock('global', { tools });
    await hub.addMock('db', { name: 'shop', tools }, { scopes: [shop] });
    await hub.addMock('db', { name: 'blog', tools }, { scopes: [blog] });
    const announce = (folders: string[], variables = {}, id = 'w') =>
      hub
        .attach()
        .call('window.announce', { workspace: { id, name: id, folders }, variables, chatToken: id.repeat(32) });
    return { hub, base, shop, blog, announce, token: await hub.addAgent() };
  }

  it("runs each project's services in that project, with it as their root", async () => {
    const { hub, shop, blog, token } = await twoProjects();
    for (const [project, name] of [
      [shop, 'shop'],
      [blog, 'blog'],
    ] as const) {
      const agent = await connectAgent(hub, token, { root: pathToFileURL(folder(project, 'src')).href });
      assert.equal((await agent.data('db__whoami')).name, name);
      assert.equal((await agent.data('global__whoami')).cwd, project);
      const { answer } = await agent.data('global__ask', { method: 'roots/list' });
      assert.deepEqual(
        answer.roots.map(({ uri }) => uri),
        [pathToFileURL(project).href],
      );
    }
  });

  it('shows only the globals outside every scope, and runs nothing in a folder that nobody trusted', async () => {
    const { hub, base, shop, token } = await twoProjects();
    for (const root of [undefined, folder(base, 'shop-2'), homedir(), '/']) {
      const agent = await connectAgent(hub, token, { root });
      assert.deepEqual(await agent.toolNames(), ['global__whoami', 'global__ask']);
      await assert.rejects(agent.call('db__whoami'), /no service "db" in this folder/);
      assert.ok((await agent.data('global__whoami')).cwd.startsWith(hub.home));
    }
    symlinkSync(shop, join(base, 'link'));
    assert.equal(
      (await (await connectAgent(hub, token, { root: join(base, 'link') })).data('db__whoami')).name,
      'shop',
    );
  });

  it('lets a scoped service shadow a global one, even while it is disabled', async () => {
    const { hub, shop, token } = await twoProjects();
    await hub.addMock('db', { name: 'everywhere' });
    assert.equal((await (await connectAgent(hub, token)).data('db__whoami')).name, 'everywhere');
    await assert.rejects(hub.call('service.remove', { service: 'db' }), { code: 'ambiguous' });
    await hub.call('service.update', { service: 'db', root: shop, changes: { enabled: false } });
    await assert.rejects((await connectAgent(hub, token, { root: shop })).call('db__whoami'), /disabled/);
  });

  it('takes the root from initialize, or asks the client and follows its changes', async () => {
    const { hub, shop, blog, token } = await twoProjects();
    for (const params of [{ rootUri: pathToFileURL(shop).href }, { workspaceFolders: rootsOf(shop).roots }]) {
      const { post } = await openSession(hub, token, params);
      assert.equal((await post(rpc('tools/call', { name: 'db__whoami' }))).json.result.structuredContent.name, 'shop');
    }
    let current = shop;
    const agent = await connectAgent(hub, token, {
      capabilities: { roots: { listChanged: true } },
      answer: () => rootsOf(current),
    });
    assert.equal((await agent.data('db__whoami')).name, 'shop');
    current = blog;
    await agent.client.sendRootsListChanged();
    assert.equal((await agent.data('db__whoami')).name, 'blog');
  });

  it("lets the endpoint or the header decide over a client's stale roots", async () => {
    const { hub, shop, blog, token, announce } = await twoProjects();
    await announce([shop]);
    const stale = { capabilities: { roots: {} }, answer: () => rootsOf(blog) };
    for (const options of [{ root: shop }, { path: '/w/w/mcp', root: pathToFileURL(blog).href }]) {
      assert.equal((await (await connectAgent(hub, token, { ...stale, ...options })).data('db__whoami')).name, 'shop');
    }
    await announce([]);
    await assert.rejects(
      (await connectAgent(hub, token, { ...stale, path: '/w/w/mcp' })).call('db__whoami'),
      /no service/,
    );
  });

  it("follows a workspace's folders, and names services that share a slug apart", async () => {
    const { hub, shop, blog, announce } = await twoProjects();
    await announce([shop]);
    const chat = await connectAgent(hub, { token: 'w'.repeat(32) }, { path: '/w/w/mcp' });
    assert.ok((await chat.toolNames()).includes('db__whoami'));

    await announce([shop, blog]);
    await eventually(() => assert.ok(chat.notified('tools/list_changed').length > 0));
    const names = (await chat.toolNames()).filter((name) => /^db.*whoami/.test(name));
    assert.equal(names[0], 'db-shop__whoami');
    assert.deepEqual(await Promise.all(names.map(async (name) => (await chat.data(name)).name)), ['shop', 'blog']);
    await assert.rejects(chat.call('db.whoami'), /Name one of: db-shop, db-/);
  });

  it("gives a service its own project's window's variables, and no other's", async () => {
    const { hub, shop, blog, token, announce } = await twoProjects();
    await announce([shop], { DATABASE: 'shop' }, 'a');
    const databaseIn = async (root) =>
      (await (await connectAgent(hub, token, { root: pathToFileURL(root).href })).data('global__whoami')).env.DATABASE;
    assert.deepEqual([await databaseIn(shop), await databaseIn(blog)], ['shop', undefined]);
  });

  it('keeps a pinned agent in its folders', async () => {
    const { hub, shop, blog } = await twoProjects();
    const pinned = await hub.addAgent('pinned', { folders: [shop] });
    for (const root of [undefined, pathToFileURL(blog).href]) {
      assert.equal((await (await connectAgent(hub, pinned, { root })).data('db__whoami')).name, 'shop');
    }
  });

  it("gives a linked worktree its main checkout's scopes beneath its own, and a process of its own, but not a forged one", async () => {
    const { hub, base, shop, token } = await twoProjects();
    const git = (...args) =>
      execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], {
        cwd: shop,
        stdio: 'ignore',
      });
    const worktree = join(base, 'feature');
    git('init');
    git('commit', '--allow-empty', '-m', 'start');
    git('worktree', 'add', worktree);
    const { name, cwd } = await (await connectAgent(hub, token, { root: worktree })).data('db__whoami');
    assert.deepEqual([name, cwd], ['shop', worktree]);

    await hub.addMock('extra', {}, { scopes: [worktree] });
    const inWorktree = await connectAgent(hub, token, { root: worktree });
    assert.equal((await inWorktree.data('db__whoami')).name, 'shop');
    await hub.addMock('db', { name: 'feature' }, { scopes: [worktree] });
    assert.equal((await inWorktree.data('db__whoami')).name, 'feature');

    const forged = folder(base, 'download');
    writeFileSync(join(forged, '.git'), `gitdir: ${join(shop, '.git/worktrees/feature')}\n`);
    await assert.rejects((await connectAgent(hub, token, { root: forged })).call('db__whoami'), /no service/);
  });
});
