import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { LOWEST_VERSIONS } from '../../src/errors/require-optional';
import { install, root, run, tool } from './run';

jest.setTimeout(900_000);

const { dependencies, peerDependencies } = require('../../package.json');
const versionIn = (folder, name) =>
  JSON.parse(readFileSync(path.join(folder, 'node_modules', name, 'package.json'), 'utf8')).version;

const LOWEST: Record<string, string> = {
  ...Object.fromEntries(
    Object.entries<string>(peerDependencies).flatMap(([name, range]) =>
      /^>=\d+\.\d+\.\d+$/.test(range) ? [[name, range.slice(2)]] : [],
    ),
  ),
  ...LOWEST_VERSIONS,
  openai: /[\d.]+/.exec(dependencies.openai)[0],
};

/** What exercises each package whose oldest release is not the one that every other suite runs on. */
const SUITES = {
  'class-transformer': ['schema/dto', 'schema/swagger', 'schema/query-transforms', 'tools/result'],
  'class-validator': ['schema/existing-dtos', 'schema/left-out', 'schema/check-context'],
  'reflect-metadata': ['tools/scanner'],
  '@modelcontextprotocol/node': ['mcp/http-endpoint'],
  '@opentelemetry/api': ['otel/spans', 'otel/metrics'],
  'html-to-text': ['toolkits/web'],
  'ipaddr.js': ['toolkits/address-rule'],
  libsql: ['storage/sqlite', 'toolkits/sqlite'],
  mathjs: ['toolkits/calculator'],
  openai: ['models/transport', 'models/requests'],
  pg: ['storage/postgres', 'storage/threads', 'toolkits/postgres'],
};

// A copy of the project, with the oldest releases in its node_modules and all else in the one above.
const parent = mkdtempSync(path.join(tmpdir(), 'toolwright-lowest-'));
const project = path.join(parent, 'project');

afterAll(() => rmSync(parent, { recursive: true }));

test('the suites pass on the oldest release of each peer', async () => {
  mkdirSync(project);
  // These reach into class-validator and class-transformer, so they must find the same copies.
  const helpers = ['@nestjs/mapped-types', '@nestjs/swagger', '@nestjs/common', '@nestjs/core', 'rxjs'];
  const packages = [
    ...Object.keys(SUITES).map((name) => `${name}@${LOWEST[name]}`),
    ...helpers.map((name) => `${name}@${versionIn(root, name)}`),
  ];
  await install(project, '--prefix', project, '--legacy-peer-deps', '--ignore-scripts', ...packages);
  symlinkSync(tool(''), path.join(parent, 'node_modules'));
  for (const entry of ['src', 'test', 'dist', 'package.json', 'tsconfig.json', 'jest.config.ts']) {
    cpSync(path.join(root, entry), path.join(project, entry), { recursive: true });
  }
  expect(
    Object.fromEntries(Object.keys(LOWEST).map((name) => [name, versionIn(name in SUITES ? project : root, name)])),
  ).toEqual(LOWEST);

  const files = Object.values(SUITES).flatMap((suites) => suites.map((suite) => `test/${suite}.test.ts`));
  const report = await run(
    project,
    'node',
    [
      tool('jest/bin/jest.js'),
      '--json',
      '--bail',
      '--testPathIgnorePatterns=/node_modules/',
      '--runTestsByPath',
      ...files,
    ],
    {
      TOOLWRIGHT_DATA_DIR: process.env.TOOLWRIGHT_DATA_DIR ?? path.join(root, '../shared/data'),
    },
  );
  expect(JSON.parse(report.slice(report.indexOf('{"num')))).toMatchObject({
    numTotalTestSuites: files.length,
    success: true,
  });
});
