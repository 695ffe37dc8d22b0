import { USUAL_KEYS, type ClientDescription } from '../description';
import { prefixed } from '../entries/variables';

export const windsurf: ClientDescription = {
  id: 'windsurf',
  name: 'Windsurf',
  userFiles: (machine) => [
    machine.inHome('.codeium', 'windsurf', 'mcp_config.json'),
    machine.platform === 'win32'
      ? machine.inAppData('devin', 'mcp_config.json')
      : machine.inXdgConfig('devin', 'mcp_config.json'),
  ],
  projectFiles: ['mcp_config.local.json', 'mcp_config.json', 'config.local.json', 'config.json'].map(
    (name) => `.devin/${name}`,
  ),
  toolLimit: 100,
  syntax: 'json',
  wrapper: 'mcpServers',
  keys: { ...USUAL_KEYS, url: 'serverUrl', blockedTools: 'disabledTools' },
  types: { stdio: null, http: null, sse: null },
  toggle: 'disabled',
  variables: [prefixed('env'), prefixed('file')],
  inheritEnv: 'all',
};
