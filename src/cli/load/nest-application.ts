import { ClassSerializerInterceptor, ValidationPipe } from '@nestjs/common';
import type { INestApplication, Type } from '@nestjs/common';
import {
  ApplicationConfig,
  HttpAdapterHost,
  ModuleRef,
  ModulesContainer,
  NestApplication,
  NestFactory,
  Reflector,
} from '@nestjs/core';
import { AgentExecutor, InMemoryStore, scanToolkits, UsageError } from '../../index';
import type { ToolRegistry } from '../../index';
import type { Application } from '../../nestjs/application';
import { Assistant } from '../../nestjs/assistant';
import { Callers } from '../../nestjs/caller';
import { componentsOf } from '../../nestjs/components';
import { NestContainer } from '../../nestjs/nest-container';
import type { Flags } from '../command-line';

/**
 * Runs a `main.ts` until it has created its application or, for the whole set-up, until it calls `listen`. That call
 * never returns.
 */
export function builtBy(runMain: () => Promise<unknown>, isSetUp: boolean): Promise<INestApplication> {
  return new Promise((resolve, reject) => {
    const stop = (app: INestApplication): Promise<never> => new Promise(() => resolve(app));
    const create = NestFactory.create.bind(NestFactory);
    if (!isSetUp) NestFactory.create = (...args: unknown[]) => create(...(args as [Type])).then(stop);
    NestApplication.prototype.listen = function (this: INestApplication): Promise<never> {
      return stop(this);
    };
    runMain().catch(reject);
  });
}

/** An application of a module alone. What a `main.ts` would add is guessed, so that `@Exclude` and `@Transform` hold. */
export async function applicationOf(module: object): Promise<INestApplication> {
  const options = { logger: ['error' as const, 'warn' as const], abortOnError: false };
  const app = await (isInstalled('@nestjs/platform-express')
    ? NestFactory.create(module as Type, options)
    : NestFactory.create(module as Type, new (require('@nestjs/platform-fastify').FastifyAdapter)(), options));
  const config = app.get(ApplicationConfig);
  if (config.getGlobalPipes().length === 0) app.useGlobalPipes(new ValidationPipe({ transform: true }));
  if (config.getGlobalInterceptors().length === 0)
    app.useGlobalInterceptors(new ClassSerializerInterceptor(app.get(Reflector)));
  return app;
}

/** The application's agent, or else all its tools. Its lifecycle hooks run only if it `starts`. */
export async function offerOf(
  app: INestApplication,
  { starts, headers }: Pick<Flags, 'headers'> & { starts: boolean },
): Promise<AgentExecutor | ToolRegistry> {
  const components = componentsOf(app.get(ModulesContainer));
  const assistants = components.map(({ instance }) => instance).filter((instance) => instance instanceof Assistant);
  const agents = components.filter(({ instance }) => instance instanceof AgentExecutor);
  const agent = (agents.find(({ token }) => token === AgentExecutor) ?? agents[0])?.instance as
    AgentExecutor | undefined;
  if (agents.length > 1 && !agents.some(({ token }) => token === AgentExecutor)) {
    throw new UsageError('The application has several agents. Provide the one to use under the token AgentExecutor.');
  }

  const applications = assistants.map(({ application }) => application);
  const offer = agent ?? assistants[0]?.tools ?? allToolsOf(app, applications);
  if (starts) await app.init();
  for (const application of applications) {
    application.hasStarted = starts;
    if (headers) application.callers.makeHeaders = () => headers;
  }
  return offer;
}

function allToolsOf(app: INestApplication, applications: Application[]): ToolRegistry {
  const http = app.get(HttpAdapterHost);
  const nest = {
    modules: app.get(ModulesContainer),
    moduleRef: app.get(ModuleRef),
    config: app.get(ApplicationConfig),
  };
  applications.push({ ...nest, http, callers: new Callers(http, undefined), globalGuards: true, hasStarted: false });
  const container = new NestContainer(applications[0]);
  const toolkits = container.allToolkits();
  if (toolkits.length > 0) return scanToolkits(toolkits, { container, store: new InMemoryStore() });
  throw new UsageError('No controller or provider of the application has a tool. Add @Tool to a route or a method.');
}

function isInstalled(name: string): boolean {
  try {
    return Boolean(require.resolve(name));
  } catch {
    return false;
  }
}
