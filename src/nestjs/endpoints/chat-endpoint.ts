import type { IncomingMessage } from 'node:http';
import { HttpException } from '@nestjs/common';
import { createChatHandler } from '../../chat';
import type { ChatHandler } from '../../chat';
import { fromNode, readJsonBody } from '../../chat/incoming';
import { DEFAULT_MAX_BODY_BYTES } from '../../chat/options';
import type { Refusal } from '../../chat/refusal';
import type { AgentExecutor } from '../../index';
import type { Application } from '../application';
import type { Component } from '../components';
import type { ChatEndpointOptions } from '../options';
import { fillPath } from '../route/path-template';
import { addressOf } from '../route/route-address';
import { mount } from './controller';
import type { Endpoint } from './controller';

interface Home {
  agent: AgentExecutor;
  application: Application;
  controller: Component;
}

type RoutedRequest = IncomingMessage & { params: Record<string, string> };

/** What Express's parser takes by default. `useChat` posts the whole conversation, which soon passes it. */
const PARSER_LIMIT = 100 * 1024;

export function chatEndpoint(options: ChatEndpointOptions, { agent, application, controller }: Home): Endpoint {
  const { path: _path, guards: _guards, ...rest } = options;
  const route = mount('chat', options, controller);
  const handlerAt = (path: string): ChatHandler => createChatHandler(agent, { ...rest, path });
  // The whole path is not known yet, but a mistake in the options should stop the start.
  handlerAt('/');
  let template: string | undefined;
  const pathOf = (): string => (template ??= addressOf(controller, route, application).path);

  const maxBytes = options.maxBodyBytes ?? DEFAULT_MAX_BODY_BYTES;
  const hiddenTypes = new WeakMap<object, string | undefined>();
  /** Express's parser passes over a body without a type. */
  const keepFromParser = (request: IncomingMessage): void => {
    const { method, url, headers } = request;
    if (method !== 'POST' || Number(headers['content-length']) <= PARSER_LIMIT || url!.split('?')[0] !== pathOf())
      return;
    hiddenTypes.set(request, headers['content-type']);
    delete headers['content-type'];
  };
  /** Stands right behind that parser, so that middleware and guards see a large body as they see a small one. */
  const parse = (request: IncomingMessage & { body?: unknown }, _: unknown, next: (error?: unknown) => void): void => {
    if (!hiddenTypes.has(request)) return next();
    request.headers['content-type'] = hiddenTypes.get(request);
    readJsonBody(fromNode(request), maxBytes).then(
      (body) => ((request.body = body), next()),
      ({ message, status }: Refusal) => (request.resume(), next(new HttpException(message, status))),
    );
  };

  return {
    prepare() {
      const adapter = application.http.httpAdapter;
      if (adapter.getType() === 'express') {
        adapter.getHttpServer().prependListener('request', keepFromParser);
        adapter.use(parse);
      }
      adapter.getInstance().addHook?.('onRoute', (added: { url: string; bodyLimit?: number }) => {
        if (added.url === pathOf()) added.bodyLimit = maxBytes;
      });
    },
    handle(request: RoutedRequest, response) {
      // A run outlives its connection, and a closed socket tells its address only if it was asked before.
      void request.socket.remoteAddress;
      return handlerAt(fillPath(pathOf(), (name) => request.params[name])).handle(request, response);
    },
  };
}
