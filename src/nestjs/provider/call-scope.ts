import { ServerResponse } from 'node:http';
import type { IncomingMessage } from 'node:http';
import { ContextIdFactory } from '@nestjs/core';
import type { ContextId } from '@nestjs/core';
import { REQUEST_CONTEXT_ID } from '@nestjs/core/router/request/request-constants';
import type { ToolRuntime } from '../../index';
import type { Application } from '../application';
import { resolveIn } from '../components';
import type { Component } from '../components';

/** One call of a provider's tool, as the request that guards, interceptors and request-scoped providers see. */
export interface CallScope {
  contextId: ContextId;
  request: { params: object; query: object; body: object };
  response: object;
}

export class CallScopes {
  private readonly scopes = new WeakMap<object, Promise<CallScope>>();

  constructor(private readonly application: Application) {}

  of(runtime: ToolRuntime | undefined): Promise<CallScope> {
    if (!runtime) return this.open(undefined);
    if (!this.scopes.has(runtime)) this.scopes.set(runtime, this.open(runtime));
    return this.scopes.get(runtime)!;
  }

  /** Builds a provider that is not a singleton, in the scope of one call. */
  async resolve(component: Component, runtime: ToolRuntime | undefined): Promise<object> {
    const scope = this.of(runtime);
    const instance = await resolveIn(component, (await scope).contextId);
    if (!component.isDependencyTreeDurable()) this.scopes.set(instance, scope);
    return instance;
  }

  /** The scope in which the call's instance was built. Under `wrapToolCall` that was for another runtime. */
  enter(runtime: ToolRuntime, instance: object): Promise<CallScope> {
    if (this.scopes.has(instance)) this.scopes.set(runtime, this.scopes.get(instance)!);
    return this.of(runtime);
  }

  private async open(runtime: ToolRuntime | undefined): Promise<CallScope> {
    const { callers, moduleRef } = this.application;
    // It reads through to the caller's request, and keeps what guards write on it to itself.
    const request = Object.create((runtime && (await callers.of(runtime))) ?? callers.withHeaders({}));
    const response = unsentResponse(request);
    const set = (key: PropertyKey, value: unknown): void =>
      Object.defineProperty(request, key, { value, writable: true, enumerable: true, configurable: true });
    for (const key of ['params', 'query', 'body']) set(key, {});
    set('res', response);

    // The caller's own scope holds providers that have seen other arguments. A durable one is found by its strategy.
    set(REQUEST_CONTEXT_ID, undefined);
    const contextId = ContextIdFactory.getByRequest(request, []);
    set(REQUEST_CONTEXT_ID, contextId);
    moduleRef.registerRequestByContextId(Object.assign(request, contextId.payload), contextId);
    return { contextId, request, response };
  }
}

/** Takes the headers that a throttler or an interceptor sets. The caller's own response may be half sent. */
function unsentResponse(request: IncomingMessage): object {
  const response = new ServerResponse(request);
  const setters = ['header', 'set', 'status', 'code', 'cookie', 'setCookie'].map((name) => [name, () => response]);
  return Object.assign(response, Object.fromEntries(setters), { raw: response, locals: {} });
}
