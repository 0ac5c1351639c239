export { connectMcp } from './client/connect';
export type { McpConnection } from './client/connect';
export type { ConnectMcpOptions, McpTool } from './client/options';

export { mcpBlock } from './content';
export type { McpBlock } from './content';

export type { McpOAuthOptions } from './server/authorization';
export { createMcpServer } from './server/create-server';
export { createMcpHandler } from './server/http-handler';
export type { McpHandler, McpHandlerOptions } from './server/http-handler';
export { InjectMcpRequest } from './server/inject-request';
export type { McpRequest } from './server/inject-request';
export type { McpCaller, McpServerOptions } from './server/options';
export { serveHttp } from './server/serve-http';
export type { McpHttpOptions, McpHttpServer } from './server/serve-http';
export { serveStdio } from './server/serve-stdio';
export type { McpStdioOptions, McpStdioServer } from './server/serve-stdio';
