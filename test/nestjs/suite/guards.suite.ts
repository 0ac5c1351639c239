import assert from 'node:assert/strict';
import { describe, test } from 'node:test';
import {
  Body,
  Controller,
  createParamDecorator,
  Inject,
  Injectable,
  Post,
  Req,
  Scope,
  SetMetadata,
  UseGuards,
} from '@nestjs/common';
import { APP_GUARD, Reflector, REQUEST } from '@nestjs/core';
import { Throttle, ThrottlerGuard, ThrottlerModule } from '@nestjs/throttler';
import { Arg, CredentialsError, InMemoryThreads, Tool } from 'toolwright';
import { as, FORBIDDEN, gate, LoginGuard, requestOf, start, userOf } from './application';

@Injectable()
class Admins {
  has = (user) => user === 'admin';
}

@Injectable()
class AdminGuard {
  constructor(private readonly admins: Admins) {}

  async canActivate(context) {
    return this.admins.has(userOf(requestOf(context)));
  }
}

@Injectable({ scope: Scope.REQUEST })
class ScopedAdminGuard {
  constructor(@Inject(REQUEST) private readonly request) {}

  canActivate() {
    return userOf(this.request) === 'admin';
  }
}

const CurrentUser = createParamDecorator((_, context) => requestOf(context).user);
const none = () => {};

/** One tool, `act`, as a route or on a provider. `ran` lists the calls that reached it. */
function toolkit(kind, { onClass = none, onMethod = none, tool = {} } = {}) {
  const ran = [];
  const isRoute = kind === 'route';
  @(isRoute ? Controller('things') : Injectable())
  @onClass
  class Things {
    @Tool({ description: 'Act.', ...tool })
    @(isRoute ? Post() : none)
    @onMethod
    act(@(isRoute ? Body('id') : Arg('id')) id: string) {
      ran.push(id);
      return 'Done.';
    }
  }
  return { ran, Things, module: (more = []) => registered(kind, Things, [Admins, ...more]) };
}

const registered = (kind, type, providers = []) =>
  kind === 'route' ? { controllers: [type], providers } : { providers: [type, ...providers] };

const PLACES = {
  'a class guard': { onClass: UseGuards(AdminGuard) },
  'a method guard': { onMethod: UseGuards(AdminGuard) },
  'a guard instance': { onMethod: UseGuards(new AdminGuard(new Admins())) },
  'a request-scoped class guard': { onClass: UseGuards(ScopedAdminGuard) },
  'a request-scoped method guard': { onMethod: UseGuards(ScopedAdminGuard) },
  'an APP_GUARD': { providers: [{ provide: APP_GUARD, useClass: AdminGuard }] },
  'a request-scoped APP_GUARD': {
    providers: [{ provide: APP_GUARD, useClass: ScopedAdminGuard, scope: Scope.REQUEST }],
  },
  'a guard of useGlobalGuards': { setUp: (app) => app.useGlobalGuards(new AdminGuard(new Admins())) },
};

for (const kind of ['route', 'provider']) {
  describe(`a tool on a ${kind}`, () => {
    for (const [place, { providers, setUp, ...decorators }] of Object.entries(PLACES)) {
      test(`is stopped by ${place}, and does not run without credentials`, async () => {
        const { ran, module } = toolkit(kind, decorators);
        const { call } = await start({ ...module(providers), setUp });
        assert.deepEqual(await call('act', { id: 'a' }, as('guest')), FORBIDDEN);
        await assert.rejects(call('act', { id: 'b' }), CredentialsError);
        assert.deepEqual(await call('act', { id: 'c' }, as('admin')), ['success', 'Done.']);
        assert.deepEqual(await call('act', { id: 'd' }, as('guest')), FORBIDDEN);
        assert.deepEqual(ran, ['c']);
      });
    }

    test('runs without credentials when nothing guards it', async () => {
      const { call } = await start(toolkit(kind).module());
      assert.deepEqual(await call('act', { id: 'a' }), ['success', 'Done.']);
    });

    test('takes its credentials from headers(context) only when the run has no request', async () => {
      const { ran, module } = toolkit(kind, { onClass: UseGuards(AdminGuard) });
      const headers = ({ user }) => user && { Authorization: `Bearer ${user}` };
      const { call } = await start({ ...module(), options: { headers } });
      assert.equal((await call('act', { id: 'a' }, undefined, { context: { user: 'admin' } }))[0], 'success');
      assert.deepEqual(await call('act', { id: 'b' }, as('guest'), { context: { user: 'admin' } }), FORBIDDEN);
      await assert.rejects(call('act', { id: 'c' }), CredentialsError);
      assert.deepEqual(ran, ['a']);
    });

    test("lets guards read its roles and its arguments, and still asks the tool's own authorize", async () => {
      @Injectable()
      class OwnerGuard {
        constructor(private readonly reflector: Reflector) {}

        canActivate(context) {
          const key = this.reflector.get('owner', context.getHandler());
          return requestOf(context).body[key] === userOf(requestOf(context));
        }
      }
      const { ran, module, Things } = toolkit(kind, {
        onClass: UseGuards(OwnerGuard),
        onMethod: SetMetadata('owner', 'id'),
        tool: {
          authorize({ id }) {
            return this instanceof Things && id !== 'u3';
          },
        },
      });
      const { call } = await start(module());
      assert.deepEqual(await call('act', { id: 'u2' }, as('u1')), FORBIDDEN);
      assert.equal((await call('act', { id: 'u3' }, as('u3')))[0], 'error');
      await call('act', { id: 'u1' }, as('u1'));
      assert.deepEqual(ran, ['u1']);
    });

    test('is throttled for each remote address', async () => {
      const { ran, module } = toolkit(kind, { onMethod: Throttle({ default: { limit: 2, ttl: 600_000 } }) });
      const { call } = await start({
        ...module([{ provide: APP_GUARD, useClass: ThrottlerGuard }]),
        imports: [ThrottlerModule.forRoot([{ limit: 100, ttl: 600_000 }])],
      });
      // For a provider's guards, the request is the framework's own, which has an `ip`.
      const from = (ip) => ({ ...as('u1', {}, ip), ip });
      for (const id of ['a', 'b']) await call('act', { id }, from('192.0.2.1'));
      const [status, body] = await call('act', { id: 'c' }, from('192.0.2.1'));
      await call('act', { id: 'd' }, from('192.0.2.2'));
      assert.deepEqual([status, body.statusCode, ran], ['error', 429, ['a', 'b', 'd']]);
    });

    test('keeps its approval through missing credentials and a 401', async () => {
      const { ran, module } = toolkit(kind, { onClass: UseGuards(LoginGuard), tool: { approval: true } });
      const { agent } = await start({ ...module(), options: { threads: new InMemoryThreads() } });
      const message = JSON.stringify({ name: 'act', args: { id: 'a' } });
      const { pending } = await agent.invoke(message, { threadId: 't', request: as('u1') });
      const decisions = { [pending[0].id]: { approve: true } };
      await assert.rejects(agent.resume('t', { decisions }), CredentialsError);
      await assert.rejects(agent.resume('t', { request: as('expired') }), CredentialsError);
      assert.deepEqual(ran, []);
      assert.equal((await agent.resume('t', { request: as('u1') })).output, 'Got Done.');
      assert.deepEqual(ran, ['a']);
    });

    test('gives the model a 401 when there is no approval to keep', async () => {
      const { call } = await start(toolkit(kind, { onClass: UseGuards(LoginGuard) }).module());
      const unauthorized = ['error', { message: 'Unauthorized', statusCode: 401 }];
      assert.deepEqual(await call('act', { id: 'a' }, as('expired')), unauthorized);
    });

    test('acts as each of 200 users, who are all inside it at once', async () => {
      const everyone = gate();
      let inside = 0;
      @Injectable({ scope: Scope.REQUEST })
      class Session {
        constructor(@Inject(REQUEST) readonly request) {}
      }
      @(kind === 'route' ? Controller('me') : Injectable())
      @UseGuards(LoginGuard)
      class Me {
        constructor(private readonly session: Session) {}

        @Tool({ description: 'Who is asking.' })
        @(kind === 'route' ? Post() : none)
        async whoAmI(@CurrentUser() user, @Req() request) {
          if (++inside === 200) everyone.open();
          await everyone.opened;
          return [user, request.user, this.session.request.user].join();
        }
      }
      @Controller('ask')
      class Ask {
        @Post()
        async ask(@Req() request) {
          return (await agent.invoke('{"name":"who_am_i"}', { request })).output;
        }
      }
      const { controllers = [], providers } = registered(kind, Me, [Session]);
      const options = { middleware: [{ wrapToolCall: (call, next) => next(call) }] };
      const { agent, url } = await start({ controllers: [...controllers, Ask], providers, options, listens: true });
      const users = Array.from({ length: 200 }, (_, index) => `u${index}`);
      const ask = async (user) => (await fetch(`${url}/ask`, { method: 'POST', headers: as(user).headers })).text();
      assert.deepEqual(
        await Promise.all(users.map(ask)),
        users.map((user) => `Got ${user},${user},${user}`),
      );
    });
  });
}

describe("a provider's guards", () => {
  test('refuse a call before approval is asked for, and again after it', async () => {
    const { ran, module } = toolkit('provider', { onClass: UseGuards(AdminGuard), tool: { approval: true } });
    const { app, call } = await start(module());
    let asked = 0;
    const approve = () => {
      asked++;
      app.get(Admins).has = () => false;
      return true;
    };
    assert.deepEqual(await call('act', { id: 'a' }, as('guest'), { approve }), FORBIDDEN);
    assert.equal(asked, 0);
    assert.deepEqual(await call('act', { id: 'b' }, as('admin'), { approve }), FORBIDDEN);
    assert.deepEqual([asked, ran], [1, []]);
  });

  test('stay under globalGuards: false, which drops only the global ones', async () => {
    const global = [{ provide: APP_GUARD, useClass: LoginGuard }];
    const options = { globalGuards: false };
    const open = await start({ ...toolkit('provider').module(global), options });
    assert.deepEqual(await open.call('act', { id: 'a' }), ['success', 'Done.']);
    const closed = await start({ ...toolkit('provider', { onClass: UseGuards(AdminGuard) }).module(global), options });
    assert.deepEqual(await closed.call('act', { id: 'a' }, as('guest')), FORBIDDEN);
    const route = await start({ ...toolkit('route').module(global), options });
    assert.equal((await route.call('act', { id: 'a' }))[1].statusCode, 401);
  });

  test('hold for an override, as its @Tool does', async () => {
    const { Things } = toolkit('provider', { onMethod: UseGuards(AdminGuard) });
    @Injectable()
    class BetterThings extends Things {
      override act() {
        return 'Better.';
      }
    }
    const { call } = await start({ providers: [BetterThings, Admins, AdminGuard] });
    assert.deepEqual(await call('act', { id: 'a' }, as('guest')), FORBIDDEN);
    assert.deepEqual(await call('act', { id: 'a' }, as('admin')), ['success', 'Better.']);
  });

  test('hold for a provider from a factory, or else the application does not start', async () => {
    const { Things } = toolkit('provider', { onClass: UseGuards(AdminGuard) });
    const providers = [Admins, { provide: Things, useFactory: () => new Things() }];
    await assert.rejects(start({ providers }), /Things.act: Nest has not built AdminGuard for it/);
    const { call } = await start({ providers: [...providers, AdminGuard] });
    assert.deepEqual(await call('act', { id: 'a' }, as('guest')), FORBIDDEN);
  });

  test("do not change the caller's request", async () => {
    const { call } = await start(toolkit('provider', { onClass: UseGuards(LoginGuard) }).module());
    const request = { ...as('u1'), body: { message: 'Hello' } };
    await call('act', { id: 'a' }, request);
    assert.deepEqual(request, { ...as('u1'), body: { message: 'Hello' } });
  });
});
