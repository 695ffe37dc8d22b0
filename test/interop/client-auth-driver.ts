// The client that the conformance suite starts: the hub's remote layer, and a user who signs in whenever asked to.
import { openRemotes, remoteTarget } from '../support/remotes';

const { MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_CONTEXT: context = '{}' } = process.env;
const { client_id: clientId, client_secret: clientSecret } = JSON.parse(context);

/** What this user has put in the service's definition. */
function authOfScenario() {
  if (scenario === 'auth/client-credentials-basic') return { type: 'client-credentials', clientId, clientSecret };
  // Patchbay publishes no client metadata document. A user who has one gives its URL as the client id.
  if (scenario === 'auth/basic-cimd') {
    return { type: 'oauth', clientId: 'https://conformance-test.local/client-metadata.json' };
  }
  return clientId ? { type: 'oauth', clientId, clientSecret } : undefined;
}

async function main() {
  const hub = openRemotes();
  const target = remoteTarget({ url: process.argv.at(-1), auth: authOfScenario() });

  // This user never tires, so it is the hub that must stop asking.
  async function signingIn(action) {
    for (;;) {
      try {
        return await action();
      } catch (error: any) {
        if (error.code !== 'needs-sign-in') throw error;
      }
      const { login, authorizationUrl } = await hub.remotes.beginLogin(target);
      await fetch(authorizationUrl!);
      await hub.remotes.waitForLogin(login, new AbortController().signal);
    }
  }

  const client = await signingIn(() => hub.connect(target, 'auto'));
  const { tools } = await signingIn(() => client.listTools());
  await signingIn(() => client.callTool({ name: tools[0].name, arguments: {} }));
  await hub.close();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
