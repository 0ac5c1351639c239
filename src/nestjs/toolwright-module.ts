import { setImmediate } from 'node:timers/promises';
import { Inject, Module } from '@nestjs/common';
import type { DynamicModule } from '@nestjs/common';
import { ApplicationConfig, HttpAdapterHost, ModuleRef, ModulesContainer } from '@nestjs/core';
import { AgentExecutor } from '../index';
import { Assistant } from './assistant';
import { endpointController } from './endpoints/controller';
import type { ToolwrightAsyncOptions, ToolwrightOptions, ToolwrightRootOptions } from './options';

type Fields = Record<string, unknown>;
type Services = [ModulesContainer, ModuleRef, ApplicationConfig, HttpAdapterHost, ...never[]];

/**
 * Makes an agent whose tools are the application's routes and providers, under their guards. The agent can be
 * injected in every module.
 *
 * @example imports: [ToolwrightModule.forRoot({ model: 'ollama:qwen3', toolkits: [OrdersController] })]
 */
@Module({})
export class ToolwrightModule {
  /** @internal */
  constructor(@Inject(Assistant) private readonly assistant: Assistant) {}

  /** @internal Nest calls it as an HTTP application starts. */
  configure(): void {
    this.assistant.endpoints.chat?.prepare?.();
  }

  static forRoot<Context extends object = Fields, State extends object = Fields, Output = unknown>(
    options: ToolwrightRootOptions<Context, State, Output>,
  ): DynamicModule {
    return this.forRootAsync({ ...options, useFactory: () => ({}) });
  }

  /** For options that need other providers, such as a `ConfigService`. */
  static forRootAsync<Context extends object = Fields, State extends object = Fields, Output = unknown>(
    options: ToolwrightAsyncOptions<Context, State, Output>,
  ): DynamicModule {
    const { token = AgentExecutor, imports, inject = [], useFactory, ...fixed } = options;
    const controller = endpointController(Assistant);
    const build = async (...[modules, moduleRef, config, http, ...injected]: Services): Promise<Assistant> => {
      const all = { ...fixed, ...(await useFactory(...injected)) } as ToolwrightOptions;
      // Modules are built side by side, and `RouterModule` records its paths when its turn comes.
      await setImmediate();
      return new Assistant(all, { modules, moduleRef, config, http }, controller);
    };
    return {
      module: ToolwrightModule,
      global: true,
      imports,
      controllers: [controller],
      providers: [
        {
          provide: Assistant,
          inject: [ModulesContainer, ModuleRef, ApplicationConfig, HttpAdapterHost, ...inject],
          useFactory: build,
        },
        { provide: token, inject: [Assistant], useFactory: ({ agent }: Assistant) => agent },
      ],
      exports: [token],
    };
  }
}
