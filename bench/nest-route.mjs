// The CPU time that a route tool adds to the same request over loopback. Client and server share this process, so
// both figures count both ends. Run `npm run build`, and `npm run test:nestjs`, which installs the applications.
import { createRequire } from 'node:module';
import { cpus, tmpdir } from 'node:os';
import { Agent, request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import assert from 'node:assert/strict';

const [version = '11'] = process.argv.slice(2);
const require = createRequire(join(tmpdir(), 'toolwright-nestjs', version, 'package.json'));
const { Tool, AgentExecutor } = require('toolwright');
const { ToolwrightModule } = require('toolwright/nestjs');
const { scriptedModel } = require('toolwright/testing');
const { Body, Controller, Module, Param, Patch, UseGuards, ValidationPipe } = require('@nestjs/common');
const { NestFactory } = require('@nestjs/core');
const { IsInt, IsString } = require('class-validator');

const CALLS = 1000;
const SAMPLES = 9;
const headers = { authorization: 'Bearer u1', 'user-agent': 'bench', cookie: 'theme=dark' };
const change = { title: 'A new title', seats: 12 };

class Change {}
Reflect.decorate([IsString()], Change.prototype, 'title');
Reflect.decorate([IsInt()], Change.prototype, 'seats');

class Courses {
  change(id, body) {
    return { id, ...body };
  }
}
const guard = { canActivate: (context) => context.switchToHttp().getRequest().headers.authorization === 'Bearer u1' };
const decorators = [Tool({ description: 'Change a course.' }), Patch(':id'), UseGuards(guard)];
Reflect.defineMetadata('design:paramtypes', [String, Change], Courses.prototype, 'change');
[Param('id'), Body()].forEach((decorate, index) => decorate(Courses.prototype, 'change', index));
Reflect.decorate(decorators, Courses.prototype, 'change', Object.getOwnPropertyDescriptor(Courses.prototype, 'change'));
Controller('courses')(Courses);

async function cpuMsOf(send) {
  const before = process.cpuUsage();
  for (let call = 0; call < CALLS; call++) assert.deepEqual(await send(), { id: '7', ...change });
  const { user, system } = process.cpuUsage(before);
  return (user + system) / 1000 / CALLS;
}

async function measure(adapter) {
  class App {}
  Module({
    controllers: [Courses],
    imports: [ToolwrightModule.forRoot({ model: scriptedModel([]), toolkits: 'all' })],
  })(App);
  const app = await NestFactory.create(App, adapter, { logger: false, forceCloseConnections: true });
  await app.useGlobalPipes(new ValidationPipe({ whitelist: true, transform: true })).listen(0, '127.0.0.1');
  const url = `${await app.getUrl()}/courses/7`;
  const { tools } = app.get(AgentExecutor);
  const options = {
    method: 'PATCH',
    agent: new Agent({ keepAlive: true }),
    headers: { ...headers, 'content-type': 'application/json' },
  };
  const overLoopback = () =>
    new Promise((resolve, reject) =>
      request(url, options, resolve).on('error', reject).end(JSON.stringify(change)),
    ).then(json);
  const asTool = async () =>
    JSON.parse((await tools.call({ name: 'change', args: { id: '7', ...change } }, { request: { headers } })).content);

  const samples = [];
  for (let sample = -2; sample < SAMPLES; sample++) samples.push([await cpuMsOf(overLoopback), await cpuMsOf(asTool)]);
  await app.close();
  const [loopback, tool] = [0, 1].map(
    (side) =>
      samples
        .slice(2)
        .map((pair) => pair[side])
        .sort((a, b) => a - b)[SAMPLES >> 1],
  );
  return {
    'loopback ms': +loopback.toFixed(2),
    'tool ms': +tool.toFixed(2),
    'added ms': +(tool - loopback).toFixed(2),
  };
}

console.log(`Nest ${require('@nestjs/core/package.json').version}, Node ${process.versions.node}, ${cpus()[0].model}`);
console.table({
  Express: await measure(new (require('@nestjs/platform-express').ExpressAdapter)()),
  Fastify: await measure(new (require('@nestjs/platform-fastify').FastifyAdapter)()),
});
