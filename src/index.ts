import 'reflect-metadata';

export { Arg, Args } from './decorators/arguments';
export type { ArgsOptions } from './decorators/value-options';
export { Field } from './decorators/field';
export { createInjector, InjectContext, InjectRuntime, InjectToolCallId } from './decorators/injectors';
export { Tool } from './decorators/tool';
export type { ErrorPolicy, ToolOptions } from './decorators/tool-options';
export { Toolkit } from './decorators/toolkit';
export type { ToolkitOptions } from './decorators/toolkit';
export { Int } from './decorators/value-options';
export type { JsonSchema } from './messages/tool-definition';
export type { SchemaSource, ValueOptions } from './decorators/value-options';

export * from './errors';

export { assistantMessage, humanMessage, systemMessage, toolMessage } from './messages/builders';
export { textOf } from './messages/content';
export type {
  AssistantMessage,
  Citation,
  Content,
  ContentPart,
  Message,
  ServerToolCall,
  SystemMessage,
  ToolCall,
  ToolMessage,
  UserMessage,
} from './messages/message';
export type { Usage } from './messages/usage';

export type { Approve, Decision, PendingCall } from './messages/approval';
export { Command } from './runtime/command';
export type { AgentEvent, Callback } from './messages/events';
export type {
  MethodRequest,
  Middleware,
  ModelCallRequest,
  RunRequest,
  ToolCallRequest,
  ToolCallResult,
} from './tools/middleware';
export { lastWriteWins } from './runtime/state';
export type { StateFields } from './runtime/state';
export type { Embed, SearchOptions, Store, StoreItem } from './runtime/store';
export type { ThreadLabels, Threads, ThreadStatus, ThreadSummary } from './runtime/threads';
export { toolResult } from './runtime/tool-result';
export type { ToolResult } from './runtime/tool-result';
export type { RunConfig, ToolRuntime } from './runtime/tool-runtime';

export type { ServiceContainer } from './container/container';
export { createTool } from './tools/scan/create-tool';
export type { RegistryOptions, ToolOrigin } from './tools/environment';
export type {
  AgentInput,
  CallOptions,
  InvokeOptions,
  RegenerateOptions,
  ResumeOptions,
  RunOptions,
} from './tools/run-options';
export type { ToolkitEntry } from './tools/scan/scanner';
export type { ToolDefinition } from './messages/tool-definition';
export { ToolNode, toolsCondition } from './tools/tool-node';
export type { ToolNodeOptions } from './tools/tool-node';
export { scanToolkits, ToolRegistry } from './tools/tool-registry';
export type { RegisteredTool } from './tools/tool-registry';

export type {
  ChatModel,
  FinishReason,
  ModelDelta,
  ModelReply,
  ModelRequest,
  ModelSetup,
  ServerTool,
  ToolChoice,
} from './models/chat-model';
export { initChatModel } from './models/init-chat-model';
export type { ChatModelOptions } from './models/model-options';
export type { AiSdkModel } from './models/ai-sdk/language-model';
export type { ModelOption } from './models/to-chat-model';

export { AgentExecutor, createAgent } from './agent/agent-executor';
export type { AgentOptions, CodeModeOptions } from './agent/agent-options';
export type { AgentResult, StopReason } from './messages/agent-result';
export type { AgentThreads, Thread } from './agent/agent-threads';
export { registerAgent } from './agent/register-agent';

export { InMemoryStore, InMemoryThreads } from './storage/memory';

export { agentTool } from './agent/agent-tool';
export type { AgentToolArtifact, AgentToolOptions } from './agent/agent-tool';
export type { BrowserEvent } from './http/browser-event';
export { serverSentEvents } from './http/server-sent-events';
export type { EventResponse, ServerSentEventsOptions } from './http/event-response';
