/* eslint-disable @typescript-eslint/ban-ts-comment */
// The SDK's types that our public ones name. An application installs only the package that it uses, and the compiler
// copies these comments into the declarations, so that the other package's types are `any` there, and no error.

/** @ts-ignore */
export type { ClientOptions, Tool, Transport } from '@modelcontextprotocol/client';
/** @ts-ignore */
export type { AuthInfo, Server, ServerContext } from '@modelcontextprotocol/server';
