import type { AgentInput, InvokeOptions, ResumeOptions } from '../agent/agent-options';
import type { AgentResult } from '../messages/agent-result';
import type { Awaitable } from '../async/promises';
import type { ToolCall, ToolMessage } from '../messages/message';
import type { ChatModel, ModelReply, ModelRequest } from '../models/chat-model';
import type { ToolDefinition } from '../messages/tool-definition';
import type { RunConfig, ToolRuntime } from './tool-runtime';

export interface RunRequest {
  /** Absent when a thread is resumed. */
  input?: AgentInput;
  options: InvokeOptions & ResumeOptions;
}

export interface ModelCallRequest extends ModelRequest {
  /** Pass another to `next` to use it for this call. */
  model: ChatModel;
  context: Readonly<Record<string, unknown>>;
  config: RunConfig;
}

export interface ToolCallRequest {
  /** As the model made it. Arguments passed to `next` in its place are validated like the model's. */
  call: ToolCall;
  /** Absent when no tool has the call's name. */
  definition?: ToolDefinition;
  runtime: ToolRuntime;
}

/** A call's result. `pending` means that the call waits for approval: it has not run, and nothing is recorded. */
export type ToolCallResult = ToolMessage & { pending?: true };

type Wrap<Request, Result> = (request: Request, next: (request?: Request) => Promise<Result>) => Awaitable<Result>;

/** Wraps runs, model calls and tool calls. The first in the list is the outermost. */
export interface Middleware {
  wrapRun?: Wrap<RunRequest, AgentResult>;
  wrapModelCall?: Wrap<ModelCallRequest, ModelReply>;
  /** `next` resolves for a bad call or a handled error, and rejects with an error that no policy handles. */
  wrapToolCall?: Wrap<ToolCallRequest, ToolCallResult>;
}

type RequestOf<Hook extends keyof Middleware> = Parameters<NonNullable<Middleware[Hook]>>[0];
type ResultOf<Hook extends keyof Middleware> = Awaited<ReturnType<NonNullable<Middleware[Hook]>>>;

/** Puts one hook of each middleware around `core`. */
export function wrapped<Hook extends keyof Middleware>(
  middleware: readonly Middleware[],
  hook: Hook,
  core: (request: RequestOf<Hook>) => Promise<ResultOf<Hook>>,
): (request: RequestOf<Hook>) => Promise<ResultOf<Hook>> {
  return middleware.reduceRight((next, layer) => {
    const wrap = layer[hook] as Wrap<RequestOf<Hook>, ResultOf<Hook>> | undefined;
    if (!wrap) return next;
    return async (request): Promise<ResultOf<Hook>> => wrap.call(layer, request, (passed = request) => next(passed));
  }, core);
}
