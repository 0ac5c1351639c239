const PEERS = ['class-transformer', 'class-validator', 'reflect-metadata', 'typedi'];

const TSCONFIG = {
  compilerOptions: {
    target: 'ES2022',
    module: 'node16',
    types: ['node'],
    rootDir: '.',
    outDir: 'dist',
    strict: true,
    skipLibCheck: true,
    experimentalDecorators: true,
    emitDecoratorMetadata: true,
  },
  include: ['src', 'test'],
};

const CATALOG = `import { Service } from 'typedi';

/** An ordinary service. It knows nothing of models. */
@Service()
export class Catalog {
  readonly titles = ['HTML Basics', 'CSS Layout', 'TypeScript in Depth'];
  readonly bookings: { userId: string; title: string }[] = [];
}
`;

const COURSES = `import { Arg, InjectContext, Tool, ToolException, Toolkit } from 'toolwright';
import { Catalog } from './catalog.js';

@Toolkit()
export class Courses {
  constructor(private readonly catalog: Catalog) {}

  @Tool({ description: 'Find courses by a word in their title.' })
  searchCourses(@Arg('keyword') keyword: string): string[] {
    return this.catalog.titles.filter((title) => title.toLowerCase().includes(keyword.toLowerCase()));
  }

  @Tool({ description: 'Book a course for the current user.', handleToolError: true })
  bookCourse(
    @Arg('title', { description: 'Exact course title' }) title: string,
    @InjectContext('userId') userId: string,
  ): string {
    if (!this.catalog.titles.includes(title)) throw new ToolException(\`There is no course "\${title}".\`);
    this.catalog.bookings.push({ userId, title });
    return \`Booked \${title}.\`;
  }
}
`;

const AGENT = `import { registerAgent } from 'toolwright';
import { Courses } from './courses.js';

export const agent = registerAgent({
  model: process.env.MODEL ?? 'ollama:qwen3',
  toolkits: [Courses],
  systemPrompt: 'You help students to find and book courses.',
});
`;

const TEST = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { createAgent } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { Container } from 'typedi';
import { Catalog } from '../src/catalog.js';
import { Courses } from '../src/courses.js';

test('books a course for the user in the context', async () => {
  const model = scriptedModel([{ calls: [{ name: 'book_course', args: { title: 'HTML Basics' } }] }, 'It is booked.']);
  const agent = createAgent({ model, toolkits: [Courses] });

  await agent.invoke('Book HTML Basics', { context: { userId: 'u1' } });

  assert.deepEqual(Container.get(Catalog).bookings, [{ userId: 'u1', title: 'HTML Basics' }]);
  model.assertDone();
});
`;

const README = `
\`\`\`sh
npm install
npm test
npx toolwright check src/agent.ts
npx toolwright call src/agent.ts book_course '{"title":"HTML Basics"}' --context '{"userId":"u1"}'
npx toolwright inspect src/agent.ts --context '{"userId":"u1"}'
\`\`\`

These need no API key. To talk to a model, name it and set its provider's key:

\`\`\`sh
npx toolwright chat src/agent.ts --context '{"userId":"u1"}' --model deepseek:deepseek-v4-flash
\`\`\`

List each new toolkit in \`src/agent.ts\`. The manual is in \`node_modules/toolwright/docs\`.
toolwright is installed from \`vendor/\`, so commit that folder too.
`;

/** The texts of a new project, by path. `peers` are toolwright's own ranges. */
export function starterFiles(project: {
  name: string;
  tarball: string;
  peers: Record<string, string>;
}): Record<string, string> {
  const { name, tarball, peers } = project;
  const manifest = {
    name,
    private: true,
    type: 'module',
    scripts: { build: 'tsc', test: 'tsc && node --test dist/test/*.test.js', check: 'toolwright check src/agent.ts' },
    dependencies: { ...Object.fromEntries(PEERS.map((peer) => [peer, peers[peer]])), toolwright: `file:${tarball}` },
    devDependencies: { '@types/node': '^20', typescript: '~6.0' },
  };
  return {
    'package.json': `${JSON.stringify(manifest, null, 2)}\n`,
    'tsconfig.json': `${JSON.stringify(TSCONFIG, null, 2)}\n`,
    '.gitignore': 'node_modules/\ndist/\n',
    'README.md': `# ${name}\n${README}`,
    'src/catalog.ts': CATALOG,
    'src/courses.ts': COURSES,
    'src/agent.ts': AGENT,
    'test/courses.test.ts': TEST,
  };
}
