import type { Awaitable } from '../async/promises';
import type { AgentResult } from '../messages/agent-result';
import type { ToolCall, ToolMessage } from '../messages/message';
import type { ToolDefinition } from '../messages/tool-definition';
import type { ChatModel, ModelReply, ModelRequest } from '../models/chat-model';
import type { RunConfig, ToolRuntime } from '../runtime/tool-runtime';
import type { AgentInput, InvokeOptions, ResumeOptions } from './run-options';

export interface RunRequest {
  /** Absent when a thread is resumed. */
  input?: AgentInput;
  options: InvokeOptions & ResumeOptions;
  /** Set when the last answer is written again. It holds whatever is passed to `next`. */
  regenerate?: true;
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

export interface MethodRequest {
  /** The toolkit, and the name of its method. */
  instance: object;
  method: string | symbol;
  /** The validated arguments, by name. Others that are passed to `next` are not validated again. */
  args: Record<string, unknown>;
  runtime: ToolRuntime;
}

/** A call's result. `pending` means that the call waits for a decision or an answer, and has no result yet. */
export type ToolCallResult = ToolMessage & { pending?: true };

type Wrap<Request, Result> = (request: Request, next: (request?: Request) => Promise<Result>) => Awaitable<Result>;

/** Wraps runs, model calls, tool calls and methods. The first in the list is the outermost. */
export interface Middleware {
  wrapRun?: Wrap<RunRequest, AgentResult>;
  wrapModelCall?: Wrap<ModelCallRequest, ModelReply>;
  /** `next` resolves for a bad call or a handled error, and rejects with an error that no policy handles. */
  wrapToolCall?: Wrap<ToolCallRequest, ToolCallResult>;
  /** Round each attempt at the method, inside the lock. `next` rejects with what the method throws, before any policy. */
  wrapMethod?: Wrap<MethodRequest, unknown>;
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
