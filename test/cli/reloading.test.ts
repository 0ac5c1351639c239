import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { project } from './project';

const TOOLS = `
import { createTool } from 'toolwright';
import { word } from './words/word.mjs';
export const tools = [
  createTool({ name: 'hang', description: word, run: () => new Promise(() => {}) }),
  createTool({ name: 'quit', description: 'Quit.', run: () => process.exit(3) }),
];`;

test('inspect reloads an ES module once its runs have ended, and outlives a tool that ends the process', async () => {
  const { folder, start } = project({ 'tools.mjs': TOOLS, 'words/word.mjs': "export const word = 'Old.';" });
  const { origin, hash } = new URL(await start('inspect', 'tools.mjs').line());
  const headers = { authorization: `Bearer ${hash.replace('#token=', '')}` };
  async function ask(name, request = {}): Promise<any> {
    const body = JSON.stringify({ context: {}, args: '', isExact: false, ...request });
    return (await fetch(`${origin}/api/${name}`, { method: 'POST', headers, body })).json();
  }
  async function until(key) {
    while (!(await ask('source'))[key]) await sleep(20);
  }

  const runId = await ask('call', { name: 'hang' });
  writeFileSync(join(folder, 'words/saved'), "export const word = 'New.';");
  renameSync(join(folder, 'words/saved'), join(folder, 'words/word.mjs'));
  await until('isReloading');
  expect((await ask('changes', { since: -1 })).runs).toMatchObject([{ status: 'running' }]);
  await ask('stop', { runId });
  await until('version');
  expect((await ask('overview')).tools[0].description).toBe('New.');
  expect((await ask('changes', { since: -1 })).runs).toMatchObject([{ id: runId, status: 'cancelled' }]);

  await ask('call', { name: 'quit' });
  await until('error');
  expect((await ask('overview')).message).toContain('ended with the code 3');
  await ask('reload');
  await until('version');
  expect((await ask('overview')).tools).toHaveLength(2);
});

test('inspect fails on a module that does not load', async () => {
  const { code, stderr } = await project({ 'tools.js': "throw new Error('No database');" }).run('inspect', 'tools.js');
  expect([code, stderr]).toEqual([1, 'Error: No database (tools.js:1)\n']);
});
