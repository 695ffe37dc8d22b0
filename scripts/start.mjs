import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { delimiter, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { fail, run } from './support/run.mjs';
import { setUp } from './support/set-up.mjs';

const USAGE = `npm start                          install Patchbay into the editor that is found
npm start -- --editor COMMAND      into this one
npm start -- --serve [--port N]    run the hub in this terminal, with no editor`;

const EDITORS = ['code', 'cursor', 'codium', 'code-server'];

// On macOS an editor's command reaches PATH only if its user asked for that.
const MAC_FOLDERS = ['Visual Studio Code', 'Cursor', 'VSCodium'].map(
  (name) => `/Applications/${name}.app/Contents/Resources/app/bin`,
);

function readOptions() {
  const options = { editor: { type: 'string' }, serve: { type: 'boolean' }, port: { type: 'string' } };
  try {
    return parseArgs({ options }).values;
  } catch (error) {
    return fail(`${error.message}\n\n${USAGE}`);
  }
}

async function findEditor(names) {
  const { default: which } = await import('which');
  const path = [process.env.PATH, ...(process.platform === 'darwin' ? MAC_FOLDERS : [])].join(delimiter);
  return names.map((name) => which.sync(name, { path, nothrow: true })).find(Boolean);
}

async function install(editor) {
  run(process.execPath, ['scripts/package.mjs']);
  const { name, version } = JSON.parse(readFileSync('package.json', 'utf8'));
  // An editor's command is a .cmd file on Windows, which Node alone does not run.
  const { default: spawn } = await import('cross-spawn');
  const args = ['--install-extension', resolve(`${name}-${version}.vsix`), '--force'];
  if (spawn.sync(editor, args, { stdio: 'inherit' }).status !== 0) fail(`${editor} did not install it.\n\n${USAGE}`);
  console.log(`
Patchbay is installed in ${editor}.
Open or reload a window, and run "Patchbay: Import MCP Servers" from the command palette.
With nothing to import, the Patchbay sidebar offers a demo service.`);
}

function serve(port) {
  run(process.execPath, ['scripts/build.mjs']);
  console.log(`
The hub runs here until you press Ctrl+C. In another terminal, in this folder:
  node dist/cli.js import             take over the servers that your AI tools have
  node dist/cli.js demo               or add a harmless one
  node dist/cli.js call demo.greet    and call it
`);
  // In this process, so that a signal to this script reaches the hub.
  process.argv.splice(2, Infinity, 'serve', ...(port === undefined ? [] : ['--port', port]));
  createRequire(import.meta.url)('../dist/cli.js');
}

const options = readOptions();
setUp();
if (options.serve || options.port) {
  serve(options.port);
} else {
  const editor = await findEditor(options.editor ? [options.editor] : EDITORS);
  if (editor) await install(editor);
  else if (options.editor) fail(`${options.editor} is not on PATH.\n\n${USAGE}`);
  else {
    console.log(`No editor was found on PATH (${EDITORS.join(', ')}).`);
    serve();
  }
}
