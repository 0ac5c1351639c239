import { requireOptional } from '../errors/require-optional';

type ServerSdk = typeof import('@modelcontextprotocol/server');
type ServerStdioSdk = typeof import('@modelcontextprotocol/server/stdio');
type NodeSdk = typeof import('@modelcontextprotocol/node');
type ClientSdk = typeof import('@modelcontextprotocol/client');
type ClientStdioSdk = typeof import('@modelcontextprotocol/client/stdio');

const SERVER = '@modelcontextprotocol/server';
const forServer = <Module>(load: () => Module): Module => requireOptional(load, 'An MCP server', SERVER);
const forClient = <Module>(load: () => Module): Module =>
  requireOptional(load, 'connectMcp', '@modelcontextprotocol/client');

// Each part is loaded on first use, so that a server needs no client package, and a client no server package.
export const serverSdk = (): ServerSdk => forServer(() => require('@modelcontextprotocol/server'));
export const serverStdioSdk = (): ServerStdioSdk => forServer(() => require('@modelcontextprotocol/server/stdio'));
export const clientSdk = (): ClientSdk => forClient(() => require('@modelcontextprotocol/client'));
export const clientStdioSdk = (): ClientStdioSdk => forClient(() => require('@modelcontextprotocol/client/stdio'));
export const nodeSdk = (): NodeSdk =>
  requireOptional(() => require('@modelcontextprotocol/node'), 'MCP over HTTP', `${SERVER} @modelcontextprotocol/node`);

/** What we call ourselves to the other side. */
export function identity(): { name: string; version: string } {
  return { name: 'toolwright', version: require('../../package.json').version };
}
