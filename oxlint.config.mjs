/** From the top down. Each may import only those below it, and only the editor may import `vscode`. */
const LAYERS = [
  'editor',
  'cli',
  'hub',
  'control',
  'endpoint',
  'gateway',
  'upstream',
  'clients',
  'registry',
  'activity',
  'platform',
  'model',
];

/** For source, not for tests and scripts. */
const ANNOTATED = {
  'typescript/explicit-function-return-type': ['error', { allowExpressions: true }],
  'typescript/no-explicit-any': 'error',
  'typescript/no-non-null-assertion': 'error',
  'typescript/no-unsafe-argument': 'error',
  'typescript/no-unsafe-assignment': 'error',
  'typescript/no-unsafe-call': 'error',
  'typescript/no-unsafe-member-access': 'error',
  'typescript/no-unsafe-return': 'error',
};

function forbidImports(folder, starts, message) {
  const patterns = [{ regex: `^(${['vscode$', ...starts].join('|')})`, message }];
  return { files: [`${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

function forbidUpwardImports(layer) {
  const upward = `(\\.\\./)+(${LAYERS.slice(0, LAYERS.indexOf(layer)).join('|')})/`;
  // The model also runs in webviews.
  const starts = layer === 'model' ? [upward, 'node:'] : [upward];
  return forbidImports(`src/${layer}`, starts, 'Imports point down the layers in docs/architecture.md.');
}

export default {
  plugins: ['typescript', 'import', 'unicorn', 'oxc'],
  categories: { correctness: 'error' },
  ignorePatterns: ['dist', '.cache'],
  rules: {
    curly: ['error', 'multi-line'],
    eqeqeq: 'error',
    'prefer-const': 'error',
    'max-lines': ['error', { max: 400 }],
    'import/no-cycle': 'error',
    'unicorn/prefer-node-protocol': 'error',
    'typescript/no-floating-promises': 'error',
    'typescript/no-misused-promises': 'error',
  },
  overrides: [
    { files: ['src/**', 'webview/**'], rules: ANNOTATED },
    ...LAYERS.slice(1).map(forbidUpwardImports),
    forbidImports('webview', ['node:', '(\\.\\./)+src/[^m]'], 'Webviews import only src/model.'),
  ],
};
