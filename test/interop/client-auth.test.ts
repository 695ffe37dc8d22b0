import assert from 'node:assert/strict';
import { join } from 'node:path';
import { runTool } from './tools';

const DRIVER = [process.execPath, '--import', require.resolve('tsx'), join(__dirname, 'client-auth-driver.ts')];

const REQUIRED_SINCE_2025 = [
  'metadata-default',
  'metadata-var1',
  'metadata-var2',
  'metadata-var3',
  'basic-cimd',
  'scope-from-www-authenticate',
  'scope-from-scopes-supported',
  'scope-omitted-when-undefined',
  'scope-step-up',
  'scope-retry-limit',
  'token-endpoint-auth-basic',
  'token-endpoint-auth-post',
  'token-endpoint-auth-none',
  'pre-registration',
];

const REQUIRED_SINCE_2026 = [
  'resource-mismatch',
  'offline-access-scope',
  'offline-access-not-supported',
  'authorization-server-migration',
  'iss-supported',
  'iss-not-advertised',
  'iss-supported-missing',
  'iss-wrong-issuer',
  'iss-unexpected',
  'iss-normalized',
  'metadata-issuer-mismatch',
];

// The suite's other five scenarios are for extensions that Patchbay lacks; docs/credentials.md lists them.
const SCENARIOS = {
  '2025-03-26': ['2025-03-26-oauth-metadata-backcompat', '2025-03-26-oauth-endpoint-fallback'],
  '2025-11-25': REQUIRED_SINCE_2025,
  '2026-07-28': [...REQUIRED_SINCE_2025, ...REQUIRED_SINCE_2026],
  extension: ['client-credentials-basic'],
};

for (const [revision, scenarios] of Object.entries(SCENARIOS)) {
  describe(`the conformance suite's client auth scenarios (${revision})`, () => {
    for (const scenario of scenarios) {
      it(`passes ${scenario}`, async () => {
        const command = DRIVER.join(' ');
        const version = revision === 'extension' ? [] : ['--spec-version', revision];
        const args = ['client', '--command', command, '--scenario', `auth/${scenario}`, ...version];
        const { code, stdout, stderr } = await runTool('conformance', args);
        const report = stdout + stderr;
        assert.equal(code, 0, report);
        assert.match(report, /Passed: ([1-9]\d*)\/\1, 0 failed, 0 warnings/);
      });
    }
  });
}
