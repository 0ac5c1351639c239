import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { chatCall, chatReply, startProvider } from '../support/provider-server';
import { install, root, run, tool } from './run';

jest.setTimeout(900_000);

const folder = mkdtempSync(path.join(tmpdir(), 'toolwright-package-'));

const program = ({ inject, type }) => `
import { Container, Inject, Service, Token } from 'typedi';
import { AgentExecutor, Arg, initChatModel, InjectRuntime, InjectToolCallId, registerAgent, Tool, ToolException, Toolkit } from 'toolwright';
import type { ToolRuntime } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';

@Service()
class Catalog {
  has(course: string) { return course === 'HTML Basics'; }
  async book(userId: string, course: string, audit: { auditId: string }) { console.log(userId, course, audit.auditId); }
}

@Toolkit()
class Courses {
  ${inject}

  @Tool({ description: 'Book a course for the current user.', handleToolError: true })
  async bookCourse(
    @Arg('course', { description: 'Exact course title'${type} }) course: string,
    @InjectToolCallId() callId: string,
    @InjectRuntime() runtime: ToolRuntime<{ userId: string }>,
  ): Promise<string> {
    if (!this.catalog.has(course)) throw new ToolException(\`No course "\${course}".\`);
    await this.catalog.book(runtime.context.userId, course, { auditId: callId });
    return \`Booked \${course}.\`;
  }
}

const model = initChatModel('deepseek:deepseek-v4-flash', { baseURL: process.env.BASE_URL });
registerAgent({ model, toolkits: [Courses], systemPrompt: 'You advise students.' });
Container.get(AgentExecutor).invoke('Book HTML Basics', { context: { userId: 'u1' } }).then(({ output }) => console.log(output));

export async function keepsItsTypes() {
  const token = new Token<AgentExecutor<{ userId: string }, { visits: number }>>();
  registerAgent({ model: scriptedModel([]), state: { visits: { default: () => 0, reducer: (old, update) => old + update } } }, token);
  // @ts-expect-error The context lacks userId.
  const { state } = await Container.get(token).invoke('Hi', { context: {} });
  return state.visits + 1;
}
`;
const reflected = program({ inject: 'constructor(private readonly catalog: Catalog) {}', type: '' });
const explicit = program({
  inject: '@Inject(() => Catalog) private readonly catalog!: Catalog;',
  type: ', type: () => String',
});

const sources = {
  async 'a tarball'() {
    await run(root, 'npm', ['pack', '--pack-destination', folder]);
    return path.join(
      folder,
      readdirSync(folder).find((file) => file.endsWith('.tgz')),
    );
  },
  // What is installed is the last commit, not the working tree.
  'a git URL': async () => `git+file://${root}`,
};

afterAll(() => rmSync(folder, { recursive: true }));

describe.each(Object.keys(sources))('installed from %s', (source) => {
  const project = path.join(folder, source.replaceAll(' ', '-'));
  const write = (file, text) => writeFileSync(path.join(project, file), text);

  beforeAll(async () => {
    mkdirSync(project);
    write('package.json', '{ "private": true }');
    await install(project, await sources[source](), '@types/node@20');
    write('main.cts', reflected);
    write('main.mts', reflected);
    write('explicit.ts', explicit);
    write('reflected.ts', reflected);
    const entries = ['sqlite', 'postgres', 'toolkits', 'otel', 'mcp'].map(
      (name) => `export * as ${name} from 'toolwright/${name}';`,
    );
    write('entries.mts', entries.join('\n'));
    const compilerOptions = {
      target: 'ES2022',
      module: 'node16',
      types: ['node'],
      strict: true,
      experimentalDecorators: true,
      emitDecoratorMetadata: true,
    };
    write(
      'tsconfig.json',
      JSON.stringify({ compilerOptions: { ...compilerOptions, outDir: 'out', skipLibCheck: true } }),
    );
    await run(project, 'node', [tool('typescript/bin/tsc')]);
    // The declarations of the main entry hold up by themselves, with no optional package installed.
    write(
      'strict.json',
      JSON.stringify({ compilerOptions: { ...compilerOptions, noEmit: true }, files: ['main.mts'] }),
    );
    await run(project, 'node', [tool('typescript/bin/tsc'), '-p', 'strict.json']);
  });

  test.each([
    ['CommonJS', ['out/main.cjs']],
    ['an ES module', ['out/main.mjs']],
    ['TypeScript under tsx', [tool('tsx/dist/cli.mjs'), 'explicit.ts']],
  ])('a toolkit runs as %s', async (_kind, args) => {
    const provider = await startProvider(
      chatReply([chatCall('c1', 'book_course', { course: 'HTML Basics' })]),
      chatReply('You are in.'),
    );
    const output = await run(project, 'node', args, { BASE_URL: provider.baseURL, DEEPSEEK_API_KEY: 'test' }).finally(
      provider.close,
    );
    expect(output).toBe('u1 HTML Basics c1\nYou are in.\n');
  });

  test('under tsx, what needs metadata is reported with its fix', async () => {
    const started = run(project, 'node', [tool('tsx/dist/cli.mjs'), 'reflected.ts'], { DEEPSEEK_API_KEY: 'test' });
    await expect(started).rejects.toThrow(/use property injection[^]*parameter 1 \("course"\)/);
  });

  test('a missing optional package is named with its install command', async () => {
    const script =
      "(async () => require('toolwright/sqlite').openSqlite('a.db'))().catch((error) => console.log(error.message))";
    expect(await run(project, 'node', ['-e', script])).toMatch('npm install libsql');
  });

  test('init makes a project that installs and passes its test', async () => {
    const made = `${project}-made`;
    await run(project, 'npx', ['--no', 'toolwright', 'init', made]);
    await install(made);
    await expect(run(made, 'npm', ['test'])).resolves.toEqual(expect.any(String));
  });

  test('the command loads TypeScript, once the project has the compiler', async () => {
    write('kit.ts', reflected.replace(/^const model[^]*/m, 'export { Courses };'));
    const list = () => run(project, 'npx', ['--no', 'toolwright', 'list', 'kit.ts']);
    await expect(list()).rejects.toThrow('npm install --save-dev typescript@6');
    await install(project, '--save-dev', 'typescript@5.0');
    expect(await list()).toMatch('book_course');
  });
});
