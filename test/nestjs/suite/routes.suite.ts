import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  Body,
  Controller,
  Delete,
  Get,
  Header,
  Headers,
  HttpCode,
  HttpException,
  Ip,
  Param,
  Post,
  Redirect,
  Req,
  Res,
  StreamableFile,
  Version,
  VersioningType,
} from '@nestjs/common';
import { RouterModule } from '@nestjs/core';
import { Tool } from 'toolwright';
import { RouteError } from 'toolwright/nestjs';
import { as, gate, major, moduleOf, platform, start } from './application';

const described = { description: 'A tool.' };

describe('the address of a route', () => {
  function files() {
    const wiped = [];
    @Controller('files')
    class Files {
      @Delete('everything')
      wipe() {
        wiped.push('everything');
      }

      @Tool(described)
      @Delete(':name')
      remove(@Param('name') name: string) {
        return { name };
      }

      @Delete(':name/history')
      wipeHistory() {
        wiped.push('history');
      }

      @Delete()
      wipeRoot() {
        wiped.push('root');
      }
    }
    return { wiped, controllers: [Files] };
  }

  test('a path value cannot reach another route', async () => {
    const { wiped, controllers } = files();
    const { call } = await start({ controllers });
    for (const name of ['a/history', '../files', 'a?x=1', 'a#b', '%2e%2e', 'a\\b', 'a;b', 'é ü', '%', 'a\r\nb: c']) {
      assert.deepEqual(await call('remove', { name }), ['success', { name }]);
    }
    for (const name of ['', '.', '..']) assert.match((await call('remove', { name }))[1], /name: cannot be empty/);
    const [status, body] = await call('remove', { name: 'everything' });
    assert.deepEqual([status, body.message], ['error', "These values do not lead to the tool's route."]);
    await call('remove', { name: 'EVERYTHING' });
    assert.deepEqual(wiped, []);
  });

  test('other clients still reach that other route', async () => {
    const { wiped, controllers } = files();
    const { url } = await start({ controllers, listens: true });
    await fetch(`${url}/files/everything`, { method: 'DELETE' });
    assert.deepEqual(wiped, ['everything']);
  });

  test("what a middleware answers in the route's place is no result", async () => {
    const setUp = (app) => app.use('/files/status', (_, response) => response.end('Internal figures'));
    const { call } = await start({ controllers: files().controllers, setUp });
    await assert.rejects(call('remove', { name: 'status' }), /a middleware or a plugin answered with status 200/);
  });

  test('values that share a segment are refused where the router would split them otherwise', async () => {
    @Controller()
    class Trips {
      @Tool(described)
      @Get('trips/:from-:to')
      trip(@Param() params) {
        return { ...params };
      }
    }
    const { call } = await start({ controllers: [Trips] });
    assert.deepEqual(await call('trip', { from: 'a', to: 'b' }), ['success', { from: 'a', to: 'b' }]);
    const results = [await call('trip', { from: 'a-b', to: 'c' }), await call('trip', { from: 'a', to: 'b-c' })];
    assert.deepEqual(results.map(([status]) => status).sort(), ['error', 'success']);
  });

  test('an optional parameter may be left out', async () => {
    @Controller('pages')
    class Pages {
      @Tool(described)
      @Get(platform === 'express' && major > 10 ? 'view{/:id}' : 'view/:id?')
      view(@Req() request) {
        return request.url;
      }
    }
    const { call } = await start({ controllers: [Pages] });
    assert.deepEqual([(await call('view'))[1], (await call('view', { id: 7 }))[1]], ['/pages/view', '/pages/view/7']);
  });

  const VERSIONING = {
    'in the URI': [{ type: VersioningType.URI }, '/api/v2/reports'],
    'in the URI, with its own prefix': [{ type: VersioningType.URI, prefix: 'r' }, '/api/r2/reports'],
    'in a header': [{ type: VersioningType.HEADER, header: 'X-Version' }, '/api/reports'],
    'in the media type': [{ type: VersioningType.MEDIA_TYPE, key: 'v=' }, '/api/reports'],
  };
  for (const [where, [versioning, path]] of Object.entries(VERSIONING)) {
    test(`the global prefix and a version ${where} hold, whatever version the caller asked for`, async () => {
      @Controller('reports')
      class Reports {
        @Tool(described)
        @Get()
        first() {
          return 'first';
        }

        @Tool(described)
        @Version('2')
        @Get()
        second(@Req() request) {
          return request.url;
        }
      }
      const setUp = (app) => app.setGlobalPrefix('api').enableVersioning({ ...versioning, defaultVersion: '1' });
      const { call } = await start({ controllers: [Reports], setUp });
      const request = as('u1', { 'x-version': '3', accept: 'application/json;v=3' });
      assert.deepEqual(await call('first', {}, request), ['success', 'first']);
      assert.deepEqual(await call('second', {}, request), ['success', path]);
    });
  }

  test("a module's path, an excluded route and the caller's part of the prefix hold", async () => {
    @Controller()
    class Places {
      @Tool(described)
      @Get('inside')
      inside(@Req() request) {
        return request.url;
      }

      @Tool(described)
      @Get('outside')
      outside(@Req() request) {
        return request.url;
      }
    }
    const module = moduleOf({ controllers: [Places] });
    const { call, schemaOf } = await start({
      imports: [module, RouterModule.register([{ path: 'teams/:team', module }])],
      setUp: (app) => app.setGlobalPrefix(':tenant', { exclude: ['teams/:team/outside'] }),
    });
    assert.deepEqual(schemaOf('inside').required, ['team']);
    const request = { ...as('u1'), params: { tenant: 'north' } };
    assert.deepEqual(await call('inside', { team: 't' }, request), ['success', '/north/teams/t/inside']);
    assert.deepEqual(await call('outside', { team: 't' }), ['success', '/teams/t/outside']);
    await assert.rejects(call('inside', { team: 't' }), /global prefix has the parameter "tenant"/);
  });
});

describe('the request of a route tool', () => {
  test("has the caller's host, address and headers, less those about the caller's own request", async () => {
    @Controller()
    class Echo {
      @Tool(described)
      @Post('echo')
      echo(@Headers() headers, @Ip() ip, @Body('n') _n: number) {
        return { ip, headers };
      }
    }
    const { call } = await start({ controllers: [Echo] });
    const kept = { host: 'shop.example', cookie: 'session=1', 'x-tenant': 'north' };
    const dropped = ['accept', 'accept-encoding', 'content-encoding', 'content-length', 'if-none-match', 'range'];
    dropped.push('idempotency-key', 'x-idempotency-key', 'transfer-encoding', 'x-http-method-override', 'x-hop');
    const headers = { ...kept, ...Object.fromEntries(dropped.map((name) => [name, '9'])), connection: 'X-Hop' };
    const own = { 'content-type': 'application/json', 'content-length': '7', connection: 'close' };
    assert.deepEqual((await call('echo', { n: 1 }, as('u1', headers, '192.0.2.7')))[1], {
      ip: '192.0.2.7',
      headers: { ...kept, ...own, authorization: 'Bearer u1' },
    });
    assert.equal((await call('echo', { n: 1 }))[1].ip, '0.0.0.0');
  });

  test('passes middleware, interceptors and filters', async () => {
    @Controller('seen')
    class Seen {
      @Tool(described)
      @Post()
      seen(@Req() request, @Body('fails') fails: boolean) {
        if (fails) throw new Error('A secret');
        return (request.raw ?? request).mark;
      }
    }
    const setUp = (app) => {
      app.use((request, _, next) => ((request.mark = 'middleware'), request.setTimeout(60_000), next()));
      const { map } = require('rxjs');
      app.useGlobalInterceptors({ intercept: (_, next) => next.handle().pipe(map((data) => ({ data }))) });
      app.useGlobalFilters({
        catch: (_, host) => host.switchToHttp().getResponse().status(409).send({ by: 'filter' }),
      });
    };
    const { call } = await start({ controllers: [Seen], setUp });
    assert.deepEqual(await call('seen'), ['success', { data: 'middleware' }]);
    assert.deepEqual(await call('seen', { fails: true }), ['error', { by: 'filter' }]);
  });

  test('keeps its lock until the handler ends, even after a time-out', async () => {
    const [slow, order] = [gate(), []];
    @Controller()
    class Slow {
      @Tool({ ...described, lock: () => 'one', timeoutMs: 50 })
      @Post('slow')
      async slow() {
        await slow.opened;
        order.push('slow');
      }

      @Tool({ ...described, lock: () => 'one' })
      @Post('next')
      next() {
        order.push('next');
      }
    }
    const { call } = await start({ controllers: [Slow] });
    assert.match((await call('slow'))[1], /unknown/);
    const waiting = call('next');
    await call('slow');
    slow.open();
    await waiting;
    assert.deepEqual(order, ['slow', 'next']);
  });
});

describe('the response of a route tool', () => {
  const attempts = [];
  @Controller()
  class Answers {
    @Tool(described)
    @Post('fail')
    fail(@Body('status') status: number) {
      attempts.push(status);
      throw new HttpException({ reason: 'No.' }, status);
    }

    @Tool({ ...described, retries: 1 })
    @Get('look/:status')
    look(@Param('status') status: string) {
      attempts.push(status);
      throw new HttpException({ reason: 'No.' }, Number(status));
    }

    @Tool(described)
    @Get('nothing')
    nothing() {
      return null;
    }

    @Tool(described)
    @Delete('nothing')
    @HttpCode(204)
    remove() {}

    @Tool(described)
    @Post('moved')
    @Redirect('/orders/1', 303)
    moved() {}

    @Tool(described)
    @Get('picture')
    @Header('content-type', 'image/png')
    picture() {
      return new StreamableFile(Buffer.from('png'));
    }

    @Tool(described)
    @Get('huge')
    huge() {
      return 'x'.repeat(17 * 2 ** 20);
    }

    @Tool(described)
    @Post('cut')
    cut(@Res() response) {
      (response.raw ?? response).destroy();
    }
  }
  const twice = (agent, name, args) => {
    const calls = [{ name, args }];
    const model = require('toolwright/testing').scriptedModel([{ calls }, { calls }, 'Sorry.']);
    attempts.length = 0;
    return agent.invoke('Go.', { model });
  };

  test('a 4xx is an error result with the body, which no policy hides and no retry repeats', async () => {
    const { call } = await start({ controllers: [Answers], options: { handleToolErrors: 'It failed.' } });
    attempts.length = 0;
    assert.deepEqual(await call('look', { status: '404' }), ['error', { reason: 'No.' }]);
    assert.deepEqual(attempts, ['404']);
    assert.deepEqual(await call('look', { status: '503' }), ['error', 'It failed.']);
    assert.deepEqual(attempts, ['404', '503', '503']);
  });

  test('a 5xx rejects the run, unless a policy takes it', async () => {
    const { call } = await start({ controllers: [Answers] });
    await assert.rejects(call('fail', { status: 500 }), RouteError);
    await assert.rejects(call('fail', { status: 502 }), { status: 502, body: { reason: 'No.' } });
  });

  test('after a 5xx, a 408 or a cut connection the same call is refused, and after a 409 it is not', async () => {
    const { agent } = await start({ controllers: [Answers], options: { handleToolErrors: true } });
    for (const [status, expected] of Object.entries({ 500: 1, 408: 1, 409: 2 })) {
      await twice(agent, 'fail', { status: Number(status) });
      assert.equal(attempts.length, expected, status);
    }
    const { messages } = await twice(agent, 'cut', {});
    assert.match(messages.at(-2).content, /not run/);
  });

  test('an empty body, a redirect, an image and an endless body are results', async () => {
    const { agent, call } = await start({ controllers: [Answers] });
    assert.deepEqual(await call('nothing'), ['success', null]);
    assert.equal(await agent.tools.get('remove').invoke(), undefined);
    assert.deepEqual(await call('moved'), ['success', { status: 303, location: '/orders/1' }]);
    const { content } = await agent.tools.call({ name: 'picture', args: {} });
    assert.deepEqual(content, [{ type: 'image', url: 'data:image/png;base64,cG5n' }]);
    assert.match((await call('huge'))[1], /more than 16 MiB/);
  });
});
