import { setTimeout as sleep } from 'node:timers/promises';
import { DRAIN_MS } from '../../async/timer-limit';
import { ToolRegistry, UsageError } from '../../index';
import type { Middleware } from '../../index';
import { createMcpHandler } from '../../mcp';
import { checkOptions, FUNCTION } from '../../options/check-options';
import type { Application } from '../application';
import type { Component } from '../components';
import type { McpEndpointOptions } from '../options';
import { mount } from './controller';
import type { Endpoint } from './controller';

interface Home {
  /** The tools to serve, and the module's settings, whose locks the agent's calls take too. */
  tools: Pick<ToolRegistry, 'list' | 'settings'>;
  application: Application;
  controller: Component;
}

export function mcpEndpoint(options: McpEndpointOptions, home: Home): Endpoint {
  const { path: _path, guards: _guards, toolkits: _toolkits, context, ...rest } = options;
  checkOptions('ToolwrightModule, mcp', { context }, { context: FUNCTION });
  const { list, settings } = home.tools;
  if (settings.scope && !context) {
    throw new UsageError(
      'ToolwrightModule, mcp: scope needs a context. Add one, such as context: ({ user }) => ({ userId: user.id }).',
    );
  }
  mount('mcp', options, home.controller);

  const underWay = new Set<Promise<unknown>>();
  const tracking: Middleware = {
    wrapToolCall(call, next) {
      const result = next(call);
      underWay.add(result);
      return result.finally(() => underWay.delete(result));
    },
  };
  const handler = createMcpHandler({
    ...rest,
    toolkits: new ToolRegistry(list, { ...settings, middleware: [tracking, ...(settings.middleware ?? [])] }),
    context: context && (({ request }) => context(request)),
  });

  return {
    handle: handler,
    start() {
      // OAuth clients look for it at the root, before they have a token.
      if (handler.metadataPath) home.application.http.httpAdapter.get(handler.metadataPath, handler);
    },
    async close() {
      await Promise.race([Promise.allSettled(underWay), sleep(DRAIN_MS, undefined, { ref: false })]);
      await handler.close();
    },
  };
}
