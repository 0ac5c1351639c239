import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createInterface } from 'node:readline';

export const ROOT = path.resolve(__dirname, '../..');
const COMMAND = ['--require', path.join(__dirname, 'compiler-cache.cjs'), path.join(ROOT, 'dist/cli/main.js')];

const parent = realpathSync(mkdtempSync(path.join(tmpdir(), 'toolwright-cli-')));
const environment = { PATH: process.env.PATH, HOME: process.env.HOME, COMPILER_CACHE: path.join(parent, 'compiler') };
const started: (() => unknown)[] = [];

// Found from every project below, as hoisted packages are. It has no TypeScript.
mkdirSync(path.join(parent, 'node_modules'));
symlinkSync(ROOT, path.join(parent, 'node_modules/toolwright'));
for (const name of ['typedi', 'class-validator', '@types']) {
  symlinkSync(path.join(ROOT, 'node_modules', name), path.join(parent, 'node_modules', name));
}
afterAll(() => {
  for (const stop of started) stop();
  rmSync(parent, { recursive: true });
});

/** A user's project in a new folder, and the built command run in it with no API key. */
export function project(files: Record<string, string | object> = {}) {
  const folder = mkdtempSync(path.join(parent, 'a project '));
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    writeFileSync(path.join(folder, name), typeof content === 'string' ? content : JSON.stringify(content));
  }
  const options = { cwd: folder, env: environment, maxBuffer: 2 ** 26 };

  const feed = (input: string, ...args: string[]) =>
    new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve) => {
      const child = execFile(process.execPath, [...COMMAND, ...args], options, (_, stdout, stderr) =>
        resolve({ code: child.exitCode, stdout, stderr }),
      );
      child.stdin!.end(input);
      started.push(() => child.kill());
    });

  return {
    folder,
    feed,
    run: (...args: string[]) => feed('', ...args),
    async json(...args: string[]) {
      const { stdout, stderr } = await feed('', ...args, '--json');
      const value = JSON.parse(stdout || JSON.stringify({ error: stderr }));
      if (value.error) throw new Error(value.error);
      return value;
    },
    /** For a command that keeps running. */
    start(...args: string[]) {
      const child = spawn(process.execPath, [...COMMAND, ...args], options);
      const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
      started.push(() => child.kill());
      child.stderr.resume();
      return { child, closed: once(child, 'close'), line: async () => (await lines.next()).value as string };
    },
  };
}

export const tsconfig = (compilerOptions = {}) => ({
  compilerOptions: { target: 'ES2022', experimentalDecorators: true, emitDecoratorMetadata: true, ...compilerOptions },
});

/** Tools in JavaScript, which loads faster. The module prints in every way, and leaves a timer running. */
export const SHOP = `
const { createTool } = require('toolwright');
const fs = require('node:fs');
const noise = () => (console.log('noise'), process.stdout.write('noise\\n'), fs.writeSync(1, 'noise\\n'));
noise();
setInterval(() => {}, 1000);
const schema = { type: 'object', properties: { amount: { type: 'integer', minimum: 1 } }, required: ['amount'] };
const tool = (name, run, more) => createTool({ name, description: 'It does ' + name + '.', run, ...more });
exports.tool = tool;
exports.tools = [
  tool('double', ({ amount }, { streamWriter }) => (noise(), streamWriter({ step: 1 }), amount * 2), { schema }),
  tool('refund', ({ amount }) => (fs.appendFileSync('refunds', amount + ';'), 'Refunded ' + amount), { schema, approval: true }),
  tool('whoami', (_, { context }) => context.userId, { enabled: ({ context }) => Boolean(context.userId) }),
];
`;
