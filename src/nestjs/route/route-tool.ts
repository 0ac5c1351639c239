import { BadRequestException, NotFoundException, RequestMethod } from '@nestjs/common';
import type { ExecutionContext, Type } from '@nestjs/common';
import { UsageError } from '../../index';
import type { ToolRuntime } from '../../index';
import { isFunction } from '../../options/check-options';
import type { Report } from '../../schema';
import type { Adoption, DeclaredTool } from '../../tools/scan/framework';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import type { Application } from '../application';
import type { NestRequest } from '../caller';
import type { Component } from '../components';
import { guardedBy } from '../guarded-by';
import { answerTo } from '../http-errors';
import { nestParametersOf } from '../nest-parameters';
import { sendLocally } from './local-request';
import { fillPath, parametersOfPath } from './path-template';
import { queryOf, restoreLists } from './query-string';
import { addressOf } from './route-address';
import type { RouteAddress } from './route-address';
import { globalGuardsOf, installRouteCheck } from './route-check';
import { failureOf, resultOf, unsure } from './route-result';
import { routeSchema } from './route-schema';
import type { RequestParts, RouteSchema } from './route-schema';

interface Home {
  component: Component;
  application: Application;
}

export function isRoute({ host, token, metatype }: Component, method: string | symbol): boolean {
  const handler: unknown = host!.controllers.has(token) && metatype!.prototype[method];
  return typeof handler === 'function' && Reflect.hasMetadata('path', handler);
}

/** Makes a tool of a route. Its calls are HTTP requests, so all that applies to a client applies to them. */
export function adoptRoute(declared: DeclaredTool, home: Home, report: Report): Adoption {
  const { method, where, options, reflected } = declared;
  const controller = home.component.metatype as Type;
  const handler = controller.prototype[method];
  const parameters = nestParametersOf(controller, method);
  const pathNames = parametersOfPath(addressOf(home.component, handler, home.application).path);

  const refuse = (mistake: string): void => report(`${where}: ${mistake}`);
  const instead = 'Put @Tool on a method of a provider instead.';
  if (!pathNames) refuse(`a route with a wildcard cannot be a tool. ${instead}`);
  if (Reflect.getMetadata('__sse__', handler)) refuse(`an event stream cannot be a tool. ${instead}`);
  if (parameters.some(({ kind }) => kind === 'upload')) refuse(`a model cannot upload a file or raw bytes. ${instead}`);
  if (options.external) refuse(`an external tool sends no request, so the route's guards would not run. ${instead}`);
  if (declared.declarations.length > 0) {
    refuse("Nest fills a route's parameters, so @Arg, @Args and injectors would not. Use @Param, @Query and @Body.");
  }

  installRouteCheck(home.application);
  const schema = routeSchema({ where, handler, parameters, reflected, pathNames: pathNames ?? new Map() }, report);
  const route = new Route({ controller, method, schema }, home);
  const { summary, description } = Reflect.getMetadata('swagger/apiOperation', handler) ?? {};
  return {
    options: {
      ...options,
      description: options.description ?? [summary, description].filter(Boolean).join('\n'),
      readOnly: options.readOnly ?? ['GET', 'HEAD'].includes(route.verb),
    },
    signature: { schema: schema.input, parameters: [] },
    complete: (tool) => ({
      ...tool,
      answerTo,
      route: () => `${route.verb} ${addressOf(home.component, handler, home.application).path}`,
      // The request builds a request-scoped controller. Another is needed only as the `this` of an option.
      resolve: Object.values(options).some(isFunction) ? tool.resolve : () => home.component.instance,
      options: guardedBy(({ runtime }) => route.requireCredentials(runtime, tool), tool.options),
      run: (_, args, runtime) => route.send(args, runtime, tool),
    }),
  };
}

class Route {
  readonly verb: string;
  private readonly handler: object;
  private address?: RouteAddress;

  constructor(
    private readonly declared: { controller: Type; method: string | symbol; schema: RouteSchema },
    private readonly home: Home,
  ) {
    this.handler = declared.controller.prototype[declared.method];
    const verb = RequestMethod[Reflect.getMetadata('method', this.handler)];
    this.verb = verb === 'ALL' ? 'POST' : verb;
  }

  async requireCredentials(runtime: ToolRuntime, tool: ScannedTool): Promise<void> {
    const { application } = this.home;
    const own = [this.declared.controller, this.handler].flatMap((on) => Reflect.getMetadata('__guards__', on) ?? []);
    if (own.length + globalGuardsOf(application).length > 0)
      await application.callers.require(runtime, tool.definition.name);
  }

  async send(args: Record<string, unknown>, runtime: ToolRuntime, tool: ScannedTool): Promise<unknown> {
    const { application, component } = this.home;
    const adapter = application.http.httpAdapter;
    if (!adapter || !application.hasStarted) {
      throw new UsageError(
        `${tool.definition.name} is a route, and needs a started HTTP application. ` +
          'Use NestFactory.create, and await app.init() or app.listen() first.',
      );
    }
    // Fastify builds its router when it is about to listen, which a job never asks it to.
    if (!this.address) await adapter.getInstance().ready?.();
    this.address ??= addressOf(component, this.handler, application);

    const { schema } = this.declared;
    const caller = await application.callers.of(runtime);
    const parts = schema.partsOf(args);
    const readsBrackets = Array.isArray(adapter.getInstance().settings?.['query parser fn']?.('a[]=1').a);
    const query = queryOf(parts.query, readsBrackets);
    const path = fillPath(this.address.path, (name) =>
      schema.pathNames.has(name) ? parts.path[name] : prefixValue(name, caller),
    );

    let wasReached = false;
    const response = await sendLocally(adapter.getHttpServer(), {
      method: this.verb,
      path: query.size > 0 ? `${path}?${query}` : path,
      headers: this.address.headers,
      body: JSON.stringify(parts.body),
      caller,
      // Hanging up does not stop a handler, and would free the call's lock while it is still at work.
      signal: tool.options.readOnly ? runtime.signal : undefined,
      check: (context) => {
        this.check(context, parts);
        wasReached = true;
      },
    }).catch((error: Error) => Promise.reject(wasReached ? unsure(error, tool.options) : error));
    const failure = failureOf(response, { tool, wasReached });
    if (failure) throw failure;
    return resultOf(response, tool.options);
  }

  /** Refuses a request that went elsewhere, or that the application read as other values than were sent. */
  private check(context: ExecutionContext, parts: RequestParts): void {
    const { controller, method } = this.declared;
    const request = context.switchToHttp().getRequest();
    const { params, query } = request;
    const handler = context.getHandler();
    const isOurs =
      context.getClass() === controller && (handler === this.handler || handler.name.replace('bound ', '') === method);
    const isMisread = ([name, value]: [string, unknown]): boolean =>
      typeof params[name] === 'string' && params[name] !== value;
    if (!isOurs || Object.entries(parts.path).some(isMisread)) {
      throw new NotFoundException("These values do not lead to the tool's route.");
    }
    const unread = Object.keys(parts.query).find((name) =>
      Object.keys(query).some((key) => key.startsWith(`${name}[`)),
    );
    if (unread) throw new BadRequestException(`The application cannot read the nested query value "${unread}".`);
    restoreLists(query, parts.query);
    // Express 5 parses the query anew each time that it is read.
    if (request.query !== query)
      Object.defineProperty(request, 'query', { value: query, writable: true, configurable: true });
  }
}

/** A parameter of the global prefix, such as a tenant, is the caller's and not the model's. */
function prefixValue(name: string, caller: NestRequest | undefined): string {
  const value: string | undefined = Object(caller?.params)[name];
  if (value) return value;
  throw new UsageError(`The global prefix has the parameter "${name}", which the run's request lacks.`);
}
