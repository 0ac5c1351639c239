import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { project, ROOT } from '../cli/project';
import { field, follow, group, openChat, pages, press, say, sees, setContext } from './open-page';

const open = pages();

const TOOLS = `
import { Arg, InjectContext, Tool } from 'toolwright';
import { greeting } from './words/greeting';
export class Greeter {
  @Tool({ description: 'Greet somebody.', approval: ({ name }) => name !== 'Oslo' })
  greet(@Arg('name') name: string, @InjectContext('userId') userId: string) {
    return greeting + ' ' + name + ', from ' + userId;
  }
}`;

test('reloads an edited file, keeps the context, drafts, selection and threads, and shows a broken edit', async () => {
  const { folder, start } = project({ 'tools.ts': TOOLS, 'words/greeting.ts': "export const greeting = 'Hello';" });
  const edit = (source) => writeFileSync(join(folder, 'words/greeting.ts'), source);
  const page = await openChat(await open(await start('inspect', 'tools.ts', '--fake-model').line()));
  await setContext(page, '{"userId": "u7"}');
  await page.getByRole('dialog').waitFor({ state: 'hidden' });
  await say(page, 'Go');
  await sees(page.log, 'waits for your approval');
  await follow(page, /^Tools/);
  await field(page, 'name').fill('Oslo');
  await press(page, 'Run');
  await sees(group(page, 'Result'), 'Hello Oslo, from u7');

  edit('export const greeting = ;');
  await sees(page.getByRole('alert'), /not loaded[^]*greeting\.ts:1: Expression expected/);
  edit("export const greeting = 'Hei';");
  await page.getByRole('alert').waitFor({ state: 'detached' });
  await page.locator('.banner').waitFor({ state: 'detached' });
  await sees(group(page, 'Result'), 'Hello Oslo');
  await press(page, 'Run');
  await sees(group(page, 'Result'), 'Hei Oslo, from u7');
  await follow(page, /^Chat/);
  await press(page, 'Approve');
  await page.locator('.call', { hasText: 'approved by' }).locator('summary').click();
  await sees(page.log, /^Hei .*u7/);
});

const NEST = `
const { Controller, Get, Module, Param } = require(${JSON.stringify(join(ROOT, 'node_modules/@nestjs/common'))});
const { Tool } = require('toolwright');
class Users {
  find(id) {
    return { id };
  }
}
Param('id')(Users.prototype, 'find', 0);
const decorators = [Tool({ description: 'Find a user.' }), Get(':id'), Reflect.metadata('design:paramtypes', [String])];
Reflect.decorate(decorators, Users.prototype, 'find', { value: Users.prototype.find });
Controller('users')(Users);
exports.AppModule = class AppModule {};
Module({ controllers: [Users] })(exports.AppModule);`;

test("shows a NestJS route's method and path, and runs it", async () => {
  const page = await open(await project({ 'app.module.js': NEST }).start('inspect', 'app.module.js').line());
  await sees(page.getByRole('main'), 'GET /users/:id');
  await field(page, 'id').fill('u1');
  await press(page, 'Run');
  await sees(group(page, 'Result'), '"id": "u1"');
});
