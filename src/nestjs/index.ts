export { RouteError } from './http-errors';
export type {
  ChatEndpointOptions,
  McpEndpointOptions,
  ToolwrightAsyncOptions,
  ToolwrightOptions,
  ToolwrightRootOptions,
} from './options';
export { ToolwrightModule } from './toolwright-module';
