import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { runNode } from './support/run-node';
import { userProject } from './support/user-project';

const root = path.resolve(__dirname, '..');
const pages = ['README.md', ...readdirSync(path.join(root, 'docs')).map((file) => `docs/${file}`)]
  .filter((file) => file.endsWith('.md'))
  .map((file) => ({ file, text: readFileSync(path.join(root, file), 'utf8') }));

/** Each TypeScript block is a module. A text block right after it is what it prints. */
const blocks = pages.flatMap(({ file, text }) =>
  [...text.matchAll(/^```(?:ts|typescript)\n([^]*?)^```\n(?:\n```text\n([^]*?)^```)?/gm)].map(
    ({ 1: code, 2: output, index }) => ({
      name: `${path.basename(file, '.md')}-line-${text.slice(0, index).split('\n').length}`,
      code,
      output,
    }),
  ),
);

const project = userProject();
const node = (...args) => runNode(args, { cwd: project });
let compilerOutput;

beforeAll(async () => {
  for (const { name, code } of blocks) writeFileSync(path.join(project, `${name}.mts`), code);
  const compilerOptions = {
    target: 'ES2022',
    module: 'node16',
    types: ['node', 'jest'],
    strict: true,
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
    skipLibCheck: true,
  };
  writeFileSync(path.join(project, 'tsconfig.json'), JSON.stringify({ compilerOptions }));
  compilerOutput = await node(require.resolve('typescript/bin/tsc')).catch((error) => `${error.stdout}${error}`);
}, 300_000);

test('every TypeScript block compiles', () => {
  expect(blocks.length).toBeGreaterThan(20);
  expect(compilerOutput).toBe('');
});

test.each(blocks.filter(({ output }) => output !== undefined))(
  '$name prints what the page shows',
  async ({ name, output }) => {
    expect(await node(`${name}.mjs`)).toBe(output);
  },
);

test.each(pages)('the links of $file lead to files', ({ file, text }) => {
  const targets = [...text.matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map((match) => match[1]);
  expect(targets.filter((target) => !existsSync(path.join(root, path.dirname(file), target)))).toEqual([]);
});
