import js from '@eslint/js';
import globals from 'globals';
import tseslint from 'typescript-eslint';

/** The stages of `src`. A stage imports values only from the stages before it. */
const stages = [['messages', 'errors'], ['decorators'], ['schema'], ['runtime'], ['tools'], ['models'], ['agent']];
const edges = ['storage', 'toolkits', 'http', 'mcp', 'otel', 'temporal', 'testing', 'cli'];

const layering = stages.map((folders, index) => ({
  files: folders.map((folder) => `src/${folder}/**`),
  rules: {
    '@typescript-eslint/no-restricted-imports': [
      'error',
      {
        patterns: [
          {
            regex: `^(\\.\\./)+(${[...stages.slice(index + 1).flat(), ...edges].join('|')})(/|$)`,
            allowTypeImports: true,
            message: 'A stage imports values only from the stages before it.',
          },
        ],
      },
    ],
  },
}));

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
