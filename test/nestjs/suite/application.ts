import 'reflect-metadata';
import { afterEach } from 'node:test';
import { Injectable, Module, UnauthorizedException } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { AgentExecutor } from 'toolwright';
import { ToolwrightModule } from 'toolwright/nestjs';
import { scriptedModel } from 'toolwright/testing';

export const platform = process.env.NEST_PLATFORM;
export const major = parseInt(require('@nestjs/core/package.json').version);

const started = [];
afterEach(() => Promise.all(started.splice(0).map((app) => app.close())));

/** Makes the calls that the user's message lists as JSON, and then answers with their results. */
export const obedientModel = () =>
  scriptedModel(({ messages }) => {
    const last = messages.at(-1);
    return last.role === 'user' ? { calls: [JSON.parse(last.content)].flat() } : `Got ${last.content}`;
  });

export function moduleOf(metadata) {
  @Module(metadata)
  class TestModule {}
  return TestModule;
}

/** An application whose every `@Tool` is offered. It listens on loopback only if `listens` says so. */
export async function start({ imports = [], options = {}, setUp = (_app) => {}, listens = false, ...metadata }) {
  const toolwright = options && [ToolwrightModule.forRoot({ model: obedientModel(), toolkits: 'all', ...options })];
  const adapter =
    platform === 'fastify'
      ? new (require('@nestjs/platform-fastify').FastifyAdapter)()
      : new (require('@nestjs/platform-express').ExpressAdapter)();
  const root = moduleOf({ ...metadata, imports: [...(toolwright ?? []), ...imports] });
  const app = await NestFactory.create(root, adapter, {
    logger: false,
    abortOnError: false,
    forceCloseConnections: true,
  });
  started.push(app);
  await setUp(app);
  await (listens ? app.listen(0, '127.0.0.1') : app.init());
  const agent = app.get(AgentExecutor);
  return {
    app,
    agent,
    url: listens ? await app.getUrl() : undefined,
    schemaOf: (name) => agent.tools.get(name).parameters,
    /** A call's status and its text, which is parsed if it is JSON. */
    async call(name, args = {}, request = undefined, more = {}) {
      const { status, content } = await agent.tools.call({ name, args }, { request, ...more });
      return [status, /^([[{].*|null)$/.test(content) ? JSON.parse(content) : content];
    },
  };
}

export const as = (user, headers = {}, remoteAddress = '192.0.2.1') => ({
  headers: { authorization: `Bearer ${user}`, ...headers },
  socket: { remoteAddress },
});

export const FORBIDDEN = ['error', { message: 'Forbidden resource', error: 'Forbidden', statusCode: 403 }];

export const requestOf = (context) => context.switchToHttp().getRequest();
export const userOf = (request) => request.headers.authorization?.replace('Bearer ', '');

@Injectable()
export class LoginGuard {
  canActivate(context) {
    const request = requestOf(context);
    request.user = userOf(request);
    if (!request.user || request.user === 'expired') throw new UnauthorizedException();
    return true;
  }
}

export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}
