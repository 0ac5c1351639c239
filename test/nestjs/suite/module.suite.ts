import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  ClassSerializerInterceptor,
  ConflictException,
  Controller,
  Get,
  Inject,
  Injectable,
  InternalServerErrorException,
  Post,
  Req,
  Scope,
  UseInterceptors,
} from '@nestjs/common';
import { ContextIdFactory, NestFactory, Reflector, REQUEST } from '@nestjs/core';
import { Expose } from 'class-transformer';
import { map, of, timeout } from 'rxjs';
import { AgentExecutor, Arg, createTool, Tool, Toolkit } from 'toolwright';
import { ToolwrightModule } from 'toolwright/nestjs';
import { as, gate, moduleOf, obedientModel, start } from './application';

const described = { description: 'A tool.' };
const namesOf = (agent) => agent.tools.definitions().map(({ name }) => name);

describe('a tool on a provider', () => {
  test('runs inside its own interceptors, and not the global ones', async () => {
    const wrap = (key) => ({ intercept: (_, next) => next.handle().pipe(map((value) => ({ [key]: value }))) });
    @Injectable({ scope: Scope.REQUEST })
    class Inner {
      constructor(@Inject(REQUEST) private readonly request) {}

      intercept(context, next) {
        return wrap(this.request.params.key).intercept(context, next);
      }
    }
    @Injectable()
    @UseInterceptors(wrap('outer'))
    class Kit {
      @Tool(described)
      @UseInterceptors(Inner)
      async read(@Arg('key') _key: string) {
        return 1;
      }
    }
    const { call } = await start({ providers: [Kit], setUp: (app) => app.useGlobalInterceptors(wrap('global')) });
    assert.deepEqual(await call('read', { key: 'inner' }), ['success', { outer: { inner: 1 } }]);
  });

  test("hides what the options of the application's serializer hide", async () => {
    class User {
      @Expose() name = 'Ada';
      hash = 'secret';
    }
    @Injectable()
    class Kit {
      @Tool(described)
      users() {
        return { count: 1, users: [new User()], _cursor: 7 };
      }
    }
    const options = { strategy: 'excludeAll', excludePrefixes: ['_'] };
    const setUp = (app) => app.useGlobalInterceptors(new ClassSerializerInterceptor(app.get(Reflector), options));
    const { call } = await start({ providers: [Kit], setUp });
    assert.deepEqual(await call('users'), ['success', { count: 1, users: [{ name: 'Ada' }] }]);
  });

  test('keeps its lock after an interceptor has given up on it', async () => {
    const [slow, order] = [gate(), []];
    const givesUp = { intercept: (_, next) => next.handle().pipe(timeout({ first: 20, with: () => of('late') })) };
    @Injectable()
    class Kit {
      @Tool({ ...described, lock: () => 'one' })
      @UseInterceptors(givesUp)
      async slow() {
        await slow.opened;
        order.push('slow');
      }

      @Tool({ ...described, lock: () => 'one' })
      next() {
        order.push('next');
      }

      @Tool(described)
      free() {}
    }
    const { call } = await start({ providers: [Kit] });
    assert.deepEqual(await call('slow'), ['success', 'late']);
    const waiting = call('next');
    await call('free');
    slow.open();
    await waiting;
    assert.deepEqual(order, ['slow', 'next']);
  });

  test('gives the model the body of an HttpException below 500, after wrapMethod has seen it', async () => {
    @Injectable()
    class Kit {
      @Tool(described)
      book(@Arg('crashes') crashes: boolean) {
        throw crashes ? new InternalServerErrorException('A secret') : new ConflictException('It is taken.');
      }
    }
    const seen = [];
    @Injectable()
    class Transactions {
      wrapMethod = (call, next) => next(call).catch((error) => (seen.push(error.name), Promise.reject(error)));
    }
    const { call } = await start({ providers: [Kit, Transactions], options: { middleware: [Transactions] } });
    const conflict = { message: 'It is taken.', error: 'Conflict', statusCode: 409 };
    assert.deepEqual(await call('book', { crashes: false }), ['error', conflict]);
    await assert.rejects(call('book', { crashes: true }), InternalServerErrorException);
    assert.deepEqual(seen, ['ConflictException', 'InternalServerErrorException']);
  });

  test('that reads the request does not run without one', async () => {
    @Injectable()
    class Kit {
      @Tool(described)
      mine(@Req() request) {
        return request.headers.authorization;
      }
    }
    const { call } = await start({ providers: [Kit] });
    assert.deepEqual(await call('mine', {}, as('u1')), ['success', 'Bearer u1']);
    await assert.rejects(call('mine'), { name: 'CredentialsError' });
  });

  test("gets its tenant's durable providers", async (t) => {
    const trees = { north: ContextIdFactory.create(), south: ContextIdFactory.create() };
    t.after(() => ContextIdFactory.apply(undefined));
    ContextIdFactory.apply({
      attach: (own, { headers: { tenant } }) => ({
        resolve: ({ isTreeDurable }) => (isTreeDurable ? trees[tenant] : own),
        payload: { tenant },
      }),
    });
    @Injectable({ scope: Scope.REQUEST, durable: true })
    class Kit {
      calls = 0;
      constructor(@Inject(REQUEST) private readonly payload) {}

      @Tool(described)
      count() {
        return `${this.payload.tenant} ${++this.calls}`;
      }
    }
    const { call } = await start({ providers: [Kit] });
    const counts = [];
    for (const tenant of ['north', 'south', 'north']) counts.push((await call('count', {}, as('u1', { tenant })))[1]);
    assert.deepEqual(counts, ['north 1', 'south 1', 'north 2']);
  });
});

describe('the module', () => {
  @Injectable()
  class Clock {
    // A toolkit may need the agent that it serves.
    constructor(readonly agent: AgentExecutor) {}

    @Tool(described)
    time() {
      return 'Noon.';
    }
  }

  @Controller()
  class Doors {
    @Tool(described) @Post('open') open() {}
    @Tool(described) @Post('shut') shut() {}
    @Get('state') state() {}
  }

  test('takes controllers, providers, selections, instances and @Toolkit classes, from any module', async () => {
    @Toolkit()
    class Outside {
      @Tool(described)
      outside() {
        return 'Outside.';
      }
    }
    const ping = createTool({ name: 'ping', ...described, run: () => 'pong' });
    const imports = [moduleOf({ providers: [Clock], controllers: [Doors] })];
    const toolkits = [Clock, { toolkit: Doors, only: ['open'] }, ping, Outside];
    const { agent, call } = await start({ imports, options: { toolkits } });
    assert.deepEqual(namesOf(agent), ['time', 'open', 'ping', 'outside']);
    const texts = await Promise.all(['time', 'ping', 'outside'].map(async (name) => (await call(name))[1]));
    assert.deepEqual(texts, ['Noon.', 'pong', 'Outside.']);
    assert.deepEqual(namesOf((await start({ imports })).agent), ['open', 'shut', 'time']);
  });

  test('makes several agents, and takes options from other providers', async () => {
    const settings = moduleOf({ providers: [{ provide: 'kits', useValue: [Doors] }], exports: ['kits'] });
    const second = ToolwrightModule.forRootAsync({
      token: 'porter',
      imports: [settings],
      inject: ['kits'],
      useFactory: async (toolkits) => ({ model: obedientModel(), toolkits }),
    });
    const options = { toolkits: [Clock] };
    const { app, agent } = await start({ imports: [second], providers: [Clock], controllers: [Doors], options });
    assert.deepEqual([namesOf(agent), namesOf(app.get('porter'))], [['time'], ['open', 'shut']]);
    assert.equal((await app.get('porter').tools.call({ name: 'open', args: {} })).status, 'success');
  });

  test('does not start with a toolkit that no module has, or with an unknown option', async () => {
    await assert.rejects(start({ options: { toolkits: [Clock] } }), /Clock: no module has it among its providers/);
    await assert.rejects(start({ options: { guards: [] } }), /there is no option "guards"/);
    await assert.rejects(start({ options: { mcp: { guard: [] } } }), /option "guard"/);
    await assert.rejects(start({ options: { scope: () => ['a'], mcp: {} } }), /scope needs a context/);
    await assert.rejects(start({ options: { mcp: { guards: [undefined] } } }), /guards must be a list of guards/);
  });

  test('runs providers without an HTTP server, and says that routes need one', async () => {
    const imports = [ToolwrightModule.forRoot({ model: obedientModel(), toolkits: 'all' })];
    const root = moduleOf({ imports, providers: [Clock], controllers: [Doors] });
    const app = await NestFactory.createApplicationContext(root, { logger: false, abortOnError: false });
    assert.equal((await app.get(AgentExecutor).invoke('{"name":"time"}')).output, 'Got Noon.');
    await assert.rejects(app.get(AgentExecutor).invoke('{"name":"open"}'), /needs a started HTTP application/);
    await app.close();
  });

  test('lets a call under way finish before any other provider shuts down', async () => {
    const [entered, released, order] = [gate(), gate(), []];
    const closing = (name) => ({ provide: name, useValue: { onModuleDestroy: () => order.push(name) } });
    @Controller()
    class Slow {
      @Tool(described)
      @Post('slow')
      async slow() {
        entered.open();
        await released.opened;
        order.push('call');
      }
    }
    const deep = moduleOf({ imports: [{ module: moduleOf({}), providers: [closing('deep')] }] });
    const global = { module: moduleOf({}), global: true, providers: [closing('global')] };
    const { app, agent } = await start({ controllers: [Slow], providers: [closing('root')], imports: [deep, global] });
    const running = agent.invoke('{"name":"slow"}').catch(() => {});
    await entered.opened;
    const drain = agent.drain.bind(agent);
    agent.drain = (options) => (setImmediate(released.open), drain(options));
    await app.close();
    await running;
    assert.deepEqual([order[0], order.length], ['call', 4]);
    await assert.rejects(agent.invoke('{"name":"slow"}'));
  });
});
