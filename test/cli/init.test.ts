import { execSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { project, ROOT } from './project';

test('makes a project that passes its test and check, with a tarball of this copy', async () => {
  const { folder, json } = project();
  await json('init', 'My Tools');
  const cwd = path.join(folder, 'My Tools');
  const shell = (command) => {
    const env = { PATH: `${ROOT}/node_modules/.bin${path.delimiter}${process.env.PATH}` };
    return execSync(command, { cwd, env, encoding: 'utf8' });
  };
  const { name, dependencies, scripts } = JSON.parse(readFileSync(path.join(cwd, 'package.json'), 'utf8'));
  expect(name).toBe('my-tools');
  expect(shell(`tar -tf ${dependencies.toolwright.replace('file:', '')}`)).toContain('package/dist/cli/main.js');
  expect(shell(scripts.test)).toMatch(/pass 1\n.*fail 0/);
  expect(await json('check', 'My Tools/src/agent.ts')).toEqual({ ok: true, tools: 2, problems: [] });
}, 180_000);

test('writes nothing where one of its files exists', async () => {
  const { folder, run } = project({ 'src/agent.ts': 'mine' });
  expect(await run('init', '.')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('already has src/agent.ts'),
  });
  expect(readdirSync(folder, { recursive: true })).toEqual(['src', 'src/agent.ts']);
  expect(readFileSync(path.join(folder, 'src/agent.ts'), 'utf8')).toBe('mine');
});
