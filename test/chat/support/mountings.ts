// Compiled by types.test.ts, and never run.
import { createServer } from 'node:http';
import type { IncomingMessage } from 'node:http';
import Fastify from 'fastify';
import type { FastifyRequest } from 'fastify';
import { createChatHandler } from 'toolwright/chat';
import type { ChatAgent, ChatHandler } from 'toolwright/chat';

declare const agent: ChatAgent;
declare const request: Request;

const web = createChatHandler(agent, { context: ({ headers }: Request) => ({ headers }) });
void web.fetch(request);
// @ts-expect-error Its context cannot read Node's request.
createServer(web.handle);
// @ts-expect-error Nor that of Fastify.
Fastify().all('/', web.handle);

const node = createChatHandler(agent, { context: ({ headers }: IncomingMessage) => ({ headers }) });
createServer(node.handle);
Fastify().all('/', node.handle);
// @ts-expect-error Its context cannot read a web request.
void node.fetch(request);

Fastify().all('/', createChatHandler(agent, { context: ({ ip }: FastifyRequest) => ({ ip }) }).handle);

const either = createChatHandler(agent, { context: ({ headers }) => ({ headers }) });
createServer(either.handle);
void either.fetch(request);

const untyped = createChatHandler(agent, { context: ({ user }: any) => ({ user }) });
createServer(untyped.handle);
void untyped.fetch(request);

export const handlers: ChatHandler[] = [web, node, either, untyped];
