import { cpSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import ts from 'typescript';
import { INSTALLED, installIn, run } from './install';

// Nest 12 is an ES module, which Jest cannot load. So the suites use Node's own runner, in each version's folder.

jest.setTimeout(900_000);

const sources = path.join(__dirname, 'suite');
const files = readdirSync(sources);
const suites = files.filter((file) => file.endsWith('.suite.ts')).map((file) => path.basename(file, '.ts'));
const compilerOptions = {
  target: ts.ScriptTarget.ES2022,
  module: ts.ModuleKind.CommonJS,
  strict: true,
  experimentalDecorators: true,
  emitDecoratorMetadata: true,
  inlineSourceMap: true,
};
const compiled = files.map((fileName) => [
  fileName.replace(/ts$/, 'js'),
  ts.transpileModule(readFileSync(path.join(sources, fileName), 'utf8'), { compilerOptions, fileName }).outputText,
]);

describe.each(readdirSync(path.join(__dirname, 'versions')))('Nest %s', (version) => {
  const project = path.join(INSTALLED, version);

  beforeAll(async () => {
    cpSync(path.join(__dirname, 'versions', version), project, { recursive: true });
    await installIn(project);
    rmSync(path.join(project, 'suite'), { recursive: true, force: true });
    mkdirSync(path.join(project, 'suite'));
    for (const [file, code] of compiled) writeFileSync(path.join(project, 'suite', file), code);
  });

  test.each(['express', 'fastify'])('with %s', async (platform) => {
    const program = suites.map((suite) => `require('./suite/${suite}');`).join('');
    const output = await run(project, 'node', ['--enable-source-maps', '--test-reporter=spec', '-e', program], {
      NEST_PLATFORM: platform,
    });
    expect(output).toMatch(/ pass [1-9]\d*\n. fail 0\n. cancelled 0\n. skipped 0/);
  });
});
