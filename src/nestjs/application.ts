import type { ApplicationConfig, HttpAdapterHost, ModuleRef, ModulesContainer } from '@nestjs/core';
import type { Callers } from './caller';

/** What tools need of the application that they run in. */
export interface Application {
  modules: ModulesContainer;
  moduleRef: ModuleRef;
  /** Holds what `main.ts` sets after the module is built, so it is read when a tool is called. */
  config: ApplicationConfig;
  http: HttpAdapterHost;
  callers: Callers;
  globalGuards: boolean;
  /** Its routes are registered. */
  hasStarted: boolean;
}
