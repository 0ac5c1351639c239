import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import path from 'node:path';
import { describe, test } from 'node:test';
import { promisify } from 'node:util';
import { platform } from './application';

// JavaScript, which loads faster. The brocoders suite gives the command a module in TypeScript.
const MODULE = `
const { Controller, Get, Module, Req } = require('@nestjs/common');
const { Exclude } = require('class-transformer');
const { Tool } = require('toolwright');
class Account {
  password = 'secret';
}
Exclude()(Account.prototype, 'password');
class Accounts {
  me(request) {
    return Object.assign(new Account(), { user: request.headers.authorization });
  }
  onModuleInit() {
    console.log('It started.');
  }
}
Req()(Accounts.prototype, 'me', 0);
Reflect.decorate([Tool({ description: 'The account.' }), Get()], Accounts.prototype, 'me', { value: Accounts.prototype.me });
Controller()(Accounts);
exports.AppModule = class AppModule {};
Module({ controllers: [Accounts] })(exports.AppModule);`;

const MAIN = `
const { NestFactory } = require('@nestjs/core');
const adapter = new (require('@nestjs/platform-${platform}').${platform === 'express' ? 'Express' : 'Fastify'}Adapter)();
NestFactory.create(require('./app.module').AppModule, adapter, { logger: false }).then(async (app) => {
  app.useGlobalGuards({ canActivate: (context) => context.switchToHttp().getRequest().headers.authorization === 'admin' });
  await app.listen(0, '127.0.0.1');
  console.log('It listens.');
});`;

const command = (...args) =>
  promisify(execFile)(process.execPath, ['../node_modules/toolwright/dist/cli/main.js', ...args], {
    cwd: __dirname,
  }).catch((failure) => failure);

describe('the command', () => {
  writeFileSync(path.join(__dirname, 'app.module.js'), MODULE);
  writeFileSync(path.join(__dirname, 'alone.module.js'), MODULE);
  writeFileSync(path.join(__dirname, 'main.js'), MAIN);

  // With both installed, a module alone is served by Express.
  if (platform === 'express') {
    test("checks a module's tools without starting it", async () => {
      const { stdout, stderr } = await command('check', 'app.module.js');
      assert.deepEqual([stdout, stderr], ['1 tool: 0 errors, 0 warnings.\n', '']);
    });

    test('keeps to @Exclude for a module alone, and says that no main.ts applies', async () => {
      const { stdout, stderr } = await command('call', 'alone.module.js', 'me', '--header', 'Authorization: u1');
      assert.equal(stdout, '{"user":"u1"}\n');
      assert.match(stderr, /No main.ts beside alone.module.js[^]*It started/);
    });
  }

  test("applies the guards of the module's main.ts, and does not listen", async () => {
    const { code, stderr } = await command('call', 'app.module.js', 'me', '--header', 'Authorization: u1');
    assert.equal(code, 1);
    assert.match(stderr, /"statusCode":403/);
    assert.doesNotMatch(stderr, /It listens/);
  });
});
