import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { runNode } from '../support/run-node';
import { temporaryFolder } from './support/calling';

const project = join(__dirname, '../..');
const folder = temporaryFolder();
const PEERS = ['mathjs', 'quickjs-emscripten-core', '@jitl', 'libsql', 'pg', 'html-to-text', 'ipaddr.js'];

test('loads without the optional packages, and names the one that a toolkit needs as it is made', async () => {
  cpSync(join(project, 'dist'), join(folder, 'dist'), { recursive: true });
  mkdirSync(join(folder, 'node_modules'));
  for (const name of readdirSync(join(project, 'node_modules')).filter((name) => !PEERS.includes(name))) {
    symlinkSync(join(project, 'node_modules', name), join(folder, 'node_modules', name));
  }
  const script = `
    const { CalculatorToolkit } = require('./dist/toolkits');
    try { new CalculatorToolkit(); } catch (error) { console.log(error.name, error.message); }`;
  expect(await runNode(['-e', script], { cwd: folder })).toMatch(/^UsageError .* npm install mathjs\n$/);
});

test('an agent reads the guards and goes on, and its process ends', async () => {
  const script = `
    const { createAgent } = require('toolwright');
    const { scriptedModel } = require('toolwright/testing');
    const { CalculatorToolkit, CodeToolkit } = require('toolwright/toolkits');
    const calls = [
      { name: 'calculate', args: { expression: '9^9^9' } },
      { name: 'run_javascript', args: { code: 'for (;;);' } },
    ];
    const model = scriptedModel([{ calls }, ({ messages }) => messages.slice(-2).map((m) => m.content).join()]);
    createAgent({ model, toolkits: [CalculatorToolkit, new CodeToolkit({ timeoutMs: 200 })] })
      .invoke('Go.').then(({ output }) => console.log(output));`;
  expect(await runNode(['-e', script])).toMatch(/too large.*time limit of 200 ms/);
});
