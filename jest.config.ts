import { availableParallelism } from 'node:os';
import type { Config } from 'jest';

const config: Config = {
  roots: ['<rootDir>/test', '<rootDir>/src'],
  testMatch: ['<rootDir>/test/**/*.test.ts'],
  // These need a server, a model, a browser, the package registry or much time, and have commands of their own.
  testPathIgnorePatterns: [
    '<rootDir>/test/temporal/',
    '<rootDir>/test/browser/',
    '<rootDir>/test/package/',
    '<rootDir>/test/nestjs/',
    '<rootDir>/test/mcp/',
    '<rootDir>/test/code-mode/crashes',
    '<rootDir>/test/live/',
    '<rootDir>/test/(storage/(recovery|concurrency|growth)|chat/two-processes|schema/bfcl)',
  ],
  // Each file is compiled by itself, which is several times faster. `npm run typecheck` checks the types.
  transform: { '\\.ts$': ['ts-jest', { tsconfig: 'test/tsconfig.json', diagnostics: false }] },
  moduleNameMapper: {
    '^toolwright$': '<rootDir>/src/index.ts',
    '^toolwright/(sqlite|postgres)$': '<rootDir>/src/storage/$1/index.ts',
    '^toolwright/(.+)$': '<rootDir>/src/$1/index.ts',
  },
  testEnvironment: '<rootDir>/test/support/environment.cjs',
  testSequencer: '<rootDir>/test/support/sequencer.cjs',
  // Some suites mostly wait for a lease or a time-out, so even two cores gain from a third worker.
  maxWorkers: Math.max(3, availableParallelism() - 1),
  testTimeout: 60_000,
};

export default config;
