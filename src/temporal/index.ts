export type { AgentClient, RemoteInvokeOptions, RemoteResumeOptions, RemoteRegenerateOptions } from './agent-client';
export { createClient } from './client';
export type { ConnectionOptions, TemporalOptions } from './options';
export type { RemoteRun } from './remote-run';
export { createWorker } from './worker';
export type { AgentWorker } from './worker';
