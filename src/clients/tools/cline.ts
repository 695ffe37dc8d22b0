import { USUAL_KEYS, type ClientDescription } from '../description';
import { prefixed } from '../entries/variables';

const FILE = ['settings', 'cline_mcp_settings.json'];

export const cline: ClientDescription = {
  id: 'cline',
  name: 'Cline',
  userFiles: (machine) => [
    machine.named('CLINE_MCP_SETTINGS_PATH') ??
      machine.join(
        machine.named('CLINE_DATA_DIR') ?? machine.join(machine.place('CLINE_DIR', '.cline'), 'data'),
        ...FILE,
      ),
    ...machine.inEditors('globalStorage', 'saoudrizwan.claude-dev', ...FILE),
  ],
  projectFiles: [],
  defaultTimeoutMs: 60_000,
  syntax: 'json',
  wrapper: 'mcpServers',
  keys: { ...USUAL_KEYS, cwd: 'cwd', timeout: { key: 'timeout', unit: 's' } },
  types: { stdio: null, http: 'streamableHttp', sse: 'sse' },
  bareUrl: 'sse',
  toggle: 'disabled',
  variables: [prefixed('env')],
  inheritEnv: 'minimal',
};
