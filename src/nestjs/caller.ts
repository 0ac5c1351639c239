import { IncomingMessage } from 'node:http';
import type { IncomingHttpHeaders } from 'node:http';
import type { Socket } from 'node:net';
import type { HttpAdapterHost } from '@nestjs/core';
import type { Awaitable } from '../async/promises';
import { CredentialsError, UsageError } from '../index';
import type { ToolRuntime } from '../index';
import { isObject } from '../json/json-value';

/** What toolwright reads of a request of Express or Fastify. */
export interface NestRequest {
  headers: IncomingHttpHeaders;
  socket?: { remoteAddress?: string; encrypted?: boolean };
  params?: unknown;
}

export type MakeHeaders<Context> = (context: Readonly<Context>) => Awaitable<Record<string, string> | undefined>;

/** Not a loopback address, which allow-lists and `trust proxy` would trust. */
export const NO_ADDRESS = '0.0.0.0';

/** Finds out for whom each call acts. */
export class Callers {
  private readonly known = new WeakMap<ToolRuntime, Promise<NestRequest | undefined>>();

  constructor(
    private readonly http: HttpAdapterHost,
    public makeHeaders: MakeHeaders<ToolRuntime['context']> | undefined,
  ) {}

  /** The run's `request`, or else one with the headers that its context gives. Nothing without credentials. */
  of(runtime: ToolRuntime): Promise<NestRequest | undefined> {
    if (!this.known.has(runtime)) this.known.set(runtime, this.find(runtime));
    return this.known.get(runtime)!;
  }

  /** Keeps a guarded tool from running for nobody. */
  async require(runtime: ToolRuntime, tool: string): Promise<void> {
    if (await this.of(runtime)) return;
    throw new CredentialsError(
      `${tool} runs only for a known caller, and the run has no credentials. Pass the user's HTTP request as the run option request, ` +
        'or give ToolwrightModule headers(context). The toolwright command takes --header.',
    );
  }

  /** A request that came from nowhere. No middleware has seen it. */
  withHeaders(headers: Record<string, string>): NestRequest {
    const request = new IncomingMessage({ remoteAddress: NO_ADDRESS } as Socket);
    const named = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]);
    Object.assign(request, { headers: Object.fromEntries(named), method: 'POST', url: '/' });
    const express = this.http.httpAdapter?.getInstance().request;
    return express ? Object.setPrototypeOf(request, express) : Object.assign(request, { raw: request, ip: NO_ADDRESS });
  }

  private async find({ request, context }: ToolRuntime): Promise<NestRequest | undefined> {
    if (request instanceof Request) return this.withHeaders(Object.fromEntries(request.headers));
    if (request === undefined) {
      const headers = await this.makeHeaders?.(context);
      return headers ? this.withHeaders(headers) : undefined;
    }
    if (isObject(Object(request).headers)) return request as NestRequest;
    throw new UsageError("The run option request has no headers. Pass the request that Nest's @Req() gives.");
  }
}
