// npm run build [-- --debug]
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { build } from 'esbuild';
import { thirdPartyNotices } from './support/notices.mjs';
import { lazyAjv, LIBRARIES_APART, librariesApart, shakenZod, toAscii } from './support/slimming.mjs';

const debug = process.argv.includes('--debug');

/** The `open` package reads `import.meta.url`, which a CommonJS bundle lacks. */
const openAsCommonJs = {
  name: 'open-as-commonjs',
  setup: (builder) =>
    builder.onLoad({ filter: /node_modules[\\/]open[\\/]index\.js$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace('fileURLToPath(import.meta.url)', '__filename'),
    })),
};

const shared = {
  bundle: true,
  outdir: 'dist',
  logLevel: 'warning',
  metafile: true,
  write: false,
  plugins: [lazyAjv, librariesApart, shakenZod, openAsCommonJs],
  sourcemap: debug && 'inline',
};

const results = await Promise.all([
  build({
    ...shared,
    entryPoints: {
      extension: 'src/extension.ts',
      editor: 'src/editor/start.ts',
      cli: 'src/cli/main.ts',
      commands: 'src/cli/all-commands.ts',
      serve: 'src/cli/serve-only.ts',
      bridge: 'src/cli/bridge/main.ts',
      hub: 'src/hub/main.ts',
      engine: 'src/hub/hosting/engine.ts',
      demo: 'src/demo/main.ts',
      ...LIBRARIES_APART,
    },
    platform: 'node',
    target: 'node20',
    // jsonc-parser's UMD build hides its imports from bundlers.
    mainFields: ['module', 'main'],
    external: ['vscode', '@napi-rs/keyring'],
    // `CodeCache` compiles bundles with vm.Script, which has `require` but no `import()`.
    supported: { 'dynamic-import': false },
    // zod reads it, which the extension host reports as an error.
    define: { navigator: 'undefined' },
    // Names stay, for stack traces and profiles; and lines stay short, as Node prints the one that threw.
    minifyWhitespace: !debug,
    minifySyntax: !debug,
    lineLimit: 200,
    legalComments: 'none',
  }),
  build({
    ...shared,
    entryPoints: { 'webview/app': 'webview/app/main.tsx' },
    target: 'es2022',
    minify: !debug,
    loader: { '.ttf': 'file' },
    assetNames: 'webview/[name]',
  }),
]);

for (const { path, contents, text } of results.flatMap(({ outputFiles }) => outputFiles)) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, path.endsWith('.js') ? toAscii(text) : contents, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
}
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', thirdPartyNotices(results.map(({ metafile }) => metafile)));
