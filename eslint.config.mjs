import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** The layers of `src`. Each imports only from those before it, types too. */
const layers = [
  ['async', 'json'],
  ['messages'],
  ['errors'],
  ['options', 'search'],
  ['runtime', 'sandbox'],
  ['decorators'],
  ['schema'],
  ['container', 'models'],
  ['tools'],
  ['agent'],
];

/** The edges stand on the public entry and on the layers up to `schema`. Here is what else each of them may import. */
const edges = {
  storage: [],
  http: ['tools/results/'],
  toolkits: [],
  otel: [],
  chat: ['http/', 'tools/results/'],
  mcp: ['http/', 'tools/results/', 'tools/scan/', 'tools/call/(call-request|outcome)'],
  nestjs: ['chat', 'mcp', 'http/', 'tools/scan/', 'tools/results/'],
  temporal: ['agent/steps', 'storage/', 'tools/(environment|middleware|results/)'],
  testing: ['models/to-chat-model', 'tools/(environment|call/(feedback|checks))', 'cli/terminal/(table|printable)'],
  inspector: ['agent/(log/|loop/(answers|open-run))', 'tools/', 'cli/counted'],
  cli: ['inspector', 'storage/sqlite', 'testing', 'mcp', 'nestjs', 'models/', 'tools/'],
};

function forbid(folders, forbidden, message) {
  return {
    files: folders.map((folder) => `src/${folder}/**`),
    rules: { 'no-restricted-imports': ['error', { patterns: [{ regex: `^(\\.\\./)+${forbidden}(/|$)`, message }] }] },
  };
}

const above = (index) => [...layers.slice(index + 1).flat(), ...Object.keys(edges)];
const layering = [
  ...layers.map((folders, index) =>
    forbid(folders, `(${[...above(index), 'index'].join('|')})`, 'A layer imports only from the layers before it.'),
  ),
  ...Object.entries(edges).map(([edge, allowed]) => {
    const closed = above(layers.findIndex(([folder]) => folder === 'schema')).filter((folder) => folder !== edge);
    return forbid([edge], `(?!${[...allowed, '$'].join('|')})(${closed.join('|')})`, 'An edge uses the public entry.');
  }),
];

export default tseslint.config(
  { ignores: ['**/dist/', 'coverage/', 'bench/results/'] },
  js.configs.recommended,
  tseslint.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }],
      // Heavy and optional packages are loaded on first use, from synchronous code.
      '@typescript-eslint/no-require-imports': 'off',
    },
  },
  {
    files: ['src/**/*.ts', 'src/**/*.tsx'],
    rules: { '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }] },
  },
  { files: ['test/**'], rules: { '@typescript-eslint/no-explicit-any': 'off' } },
  layering,
);
