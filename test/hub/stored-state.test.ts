import assert from 'node:assert/strict';
import { cpSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { CliUser, invokeOverRest } from '../support/cli';
import { MOCK_SERVER } from '../support/mock';

// Each folder was written by the version that it is named for, and is never changed. All hold the same set-up.
const STATES = join(__dirname, '../fixtures/state');
const AGENT = { id: 'script', token: 'pb_3v0K2K8bU1AqQuFQ4cDO-CQ4Ucn_VcXOpc9no3MQMY0' };

describe('a state folder', () => {
  let user: CliUser;
  afterEach(() => user.close());

  for (const version of readdirSync(STATES)) {
    it(`that ${version} wrote opens whole`, async () => {
      user = new CliUser();
      cpSync(join(STATES, version), user.state, { recursive: true });
      const url = await user.serve();

      const services = await user.json(['service', 'list']);
      assert.deepEqual(Object.fromEntries(services.map(({ slug, enabled }) => [slug, enabled])), {
        mock: true,
        docs: false,
      });
      const calls = (await user.json(['audit'])).filter(({ event }) => event === 'mcp.tool.invoke');
      assert.deepEqual(Object.fromEntries(calls.map(({ tool, outcome }) => [tool, outcome])), {
        echo: 'ok',
        big: 'denied',
      });

      await user.text(['service', 'supply', 'mock', 'MOCK_SERVER'], { input: MOCK_SERVER });
      const { structuredContent } = await invokeOverRest(url, AGENT, 'mock.whoami');
      assert.equal(structuredContent.env.API_KEY, 'a-made-up-key-0123456789');
      assert.match((await user.error(['call', 'mock.big', '--agent', AGENT.id])).message, /blocks "big"/);
      assert.deepEqual((await user.json(['status'])).problems, []);
    });
  }
});
