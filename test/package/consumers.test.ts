import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { chatReply, startProvider } from '../support/provider-server';
import { install, root, run, tool } from './run';

jest.setTimeout(900_000);

const project = mkdtempSync(path.join(tmpdir(), 'toolwright-consumer-'));
const write = (file, text) => writeFileSync(path.join(project, file), text);
const node = (...args) => run(project, 'node', args);

// The types are explicit, since esbuild reflects none.
const SHOP = `
import { Exclude, Transform, Type } from 'class-transformer';
import { IsInt, IsOptional, IsString, ValidateNested } from 'class-validator';
import { Args, Field, Tool } from 'toolwright';

class Line {
  @Field({ description: 'The code' }) @Transform(({ value }) => value.toUpperCase()) @IsString() sku!: string;
  @IsInt() quantity: number = 1;
}
class Order {
  @Exclude() @IsOptional() @IsString() role?: string;
  @ValidateNested({ each: true }) @Type(() => Line) lines!: Line[];
}
class Receipt {
  @Exclude() card = '4111';
  constructor(readonly lines: Line[], readonly isLine: boolean) {}
}
export class Shop {
  @Tool({ description: 'Place an order.' })
  place(@Args(() => Order) order: Order) {
    return new Receipt(order.lines, order.lines[0] instanceof Line);
  }
}`;
const MAIN = `
import { scanToolkits } from 'toolwright';
import { Shop } from './shop';

async function main() {
  const tools = scanToolkits([new Shop()]);
  for (const extra of [{}, { role: 'admin' }]) {
    const { content } = await tools.call({ id: 'c1', name: 'place', args: { lines: [{ sku: 'a' }], ...extra } });
    console.log(String(content).split('\\n').find((line) => /^[-{]/.test(line)));
  }
}
main();`;
const HONOURED = `{"lines":[{"sku":"A","quantity":1}],"isLine":true}
- role: there is no such argument; expected only lines
`;
const FIX = "Bundle both, or list both among the bundler's externals";

beforeAll(async () => {
  // This packs the built package without building it again.
  await node(path.join(root, 'dist/cli/main.js'), 'init', 'starter');
  const tarball = `./starter/vendor/${readdirSync(path.join(project, 'starter/vendor'))[0]}`;
  write('package.json', '{ "private": true }');
  // The application's own packages, too old for toolwright's features or for the peers of their packages.
  const old = ['openai@4.20.0', 'pg@7.18.2', 'zod@3.22.4', 'rxjs@6.6.7', 'protobufjs@7.2.6'];
  await install(project, '--save-exact', ...old, 'typescript@7', '@types/node@20');
  await install(project, tarball);

  write('shop.ts', SHOP);
  write('main.ts', MAIN);
  const compilerOptions = { target: 'ES2022', module: 'node16', types: ['node'], strict: true, outDir: 'out' };
  const decorators = { experimentalDecorators: true, emitDecoratorMetadata: true };
  write('tsconfig.json', JSON.stringify({ compilerOptions: { ...compilerOptions, ...decorators }, include: ['*.ts'] }));
  await run(project, 'npx', ['--no', 'tsc']);
  // Bundlers are given ES modules, as they are by Next.js.
  await run(project, 'npx', [
    '--no',
    '--',
    'tsc',
    '--module',
    'esnext',
    '--moduleResolution',
    'bundler',
    '--outDir',
    'esm',
  ]);
});

afterAll(() => rmSync(project, { recursive: true }));

test('a program that TypeScript 7 compiled runs', async () => {
  expect(await run(project, 'npx', ['--no', '--', 'tsc', '--version'])).toMatch(/^Version 7\./);
  expect(await node('out/main.js')).toBe(HONOURED);
});

test("a model works beside the application's older openai, and an older optional package is named", async () => {
  const { baseURL, close } = await startProvider(chatReply('Hello'));
  const script = `const { createAgent, initChatModel } = require('toolwright');
    createAgent({ model: initChatModel('compatible:m', { baseURL: '${baseURL}' }) })
      .invoke('Hi')
      .then(({ output }) => console.log(output))
      .then(() => require('toolwright/postgres').openPostgres('postgres://${new URL(baseURL).host}/shop'))
      .catch(({ message }) => console.log(message))`;
  expect(await node('-e', script).finally(close)).toMatch(
    /^Hello\n.* needs pg [\d.]+ or later, and 7\.18\.2 is installed/,
  );
});

describe('in a bundle', () => {
  const bundlers = {
    async webpack(out, externals) {
      // Like Next.js, it takes a package's own files for external with the package.
      const isExternal = `({ request }, done) => done(null, ${JSON.stringify(externals)}.includes(request.split('/')[0]) ? 'commonjs ' + request : undefined)`;
      await node(
        '-e',
        `require(${JSON.stringify(tool('webpack'))})({
          mode: 'production', target: 'node', entry: './esm/main.js', externals: [${isExternal}],
          optimization: { minimize: false, splitChunks: { chunks: 'all', minSize: 0 } },
          output: { path: ${JSON.stringify(path.join(project, out))} },
        }, (error, stats) => { if (error || stats.hasErrors()) throw error ?? new Error(stats.toString('errors-only')); })`,
      );
      return `${out}/main.js`;
    },
    async esbuild(out, externals, flags: string[] = []) {
      const options = ['--bundle', '--minify', '--platform=node', `--outdir=${out}`, ...flags];
      await run(project, tool('.bin/esbuild'), [
        'main.ts',
        ...options,
        ...externals.map((name) => `--external:${name}`),
      ]);
      return `${out}/main.js`;
    },
    'esbuild, which prefers ES modules': (out, externals) =>
      bundlers.esbuild(out, externals, ['--main-fields=module,main']),
  };

  describe.each(Object.keys(bundlers))('by %s', (bundler) => {
    let count = 0;
    const start = async (...externals) =>
      node(await bundlers[bundler](`${bundler.replace(/\W/g, '')}${count++}`, externals));

    test('with toolwright inside, the decorators hold', async () => {
      expect(await start()).toBe(HONOURED);
    });

    test('with toolwright and class-transformer outside, they hold', async () => {
      expect(await start('toolwright', 'class-transformer')).toBe(HONOURED);
    });

    test('with toolwright alone outside, start-up fails with the fix', async () => {
      await expect(start('toolwright')).rejects.toThrow(FIX);
    });
  });

  test('with class-transformer alone outside, they hold', async () => {
    expect(await node(await bundlers.esbuild('half', ['class-transformer']))).toBe(HONOURED);
  });

  test('a copy in another chunk of an ES module is found too', async () => {
    write('other.ts', "export { Exclude } from 'class-transformer';");
    const flags = ['other.ts', '--format=esm', '--splitting', '--out-extension:.js=.mjs'];
    await bundlers.esbuild('split', ['toolwright'], flags);
    await expect(node('split/main.mjs')).rejects.toThrow(/chunk-\w+\.mjs has class-transformer bundled in/);
  });
});

test("the decorators of a workspace's own installation of class-transformer hold", async () => {
  const workspace = path.join(project, 'workspace');
  mkdirSync(workspace);
  cpSync(path.join(project, 'out'), workspace, { recursive: true });
  const copy = 'node_modules/class-transformer';
  cpSync(path.join(project, copy), path.join(workspace, copy), { recursive: true });
  expect(await node('workspace/main.js')).toBe(HONOURED);
});

test('beside TypeScript 7, the command names the compiler that it needs, and works with it', async () => {
  const list = () => run(project, 'npx', ['--no', 'toolwright', 'list', 'shop.ts']);
  const { message } = await list().catch((error) => error);
  await install(project, .../Run: npm install (.*)/.exec(message)[1].split(' '));
  expect(await list()).toMatch('place');
  expect(await run(project, 'npx', ['--no', '--', 'tsc', '--version'])).toMatch(/^Version 7\./);
});
