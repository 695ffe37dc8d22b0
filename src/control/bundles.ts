/** What the hub loads on first use. The build cuts them out of the other bundles. */
export const LIBRARY_BUNDLES = ['mcp-client.js', 'ajv.js', 'undici.js'];

/** All that the CLI, the bridge and the hub need. */
export const BUNDLES = [
  'cli.js',
  'commands.js',
  'serve.js',
  'bridge.js',
  'demo.js',
  'hub.js',
  'engine.js',
  ...LIBRARY_BUNDLES,
];
