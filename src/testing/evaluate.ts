import { isDeepStrictEqual } from 'node:util';
import { createAgent, humanMessage, InMemoryThreads, ModelError, UsageError } from '../index';
import type { AgentExecutor, AgentResult, Middleware, Usage } from '../index';
import { addUsage, NO_USAGE } from '../messages/usage';
import { checkOptions, FUNCTION, SIGNAL, wholeNumber } from '../options/check-options';
import type { OptionRules } from '../options/check-options';
import type { ToolCall } from '../messages/message';
import { checkArguments } from '../tools/call/checks';
import { ON_METHOD } from '../tools/environment';
import type { Environment } from '../tools/environment';
import { checkCase, forbiddenCalls, missingCalls, nameOf } from './evaluation-case';
import type { CallThatRan, EvaluationCase } from './evaluation-case';
import { EvaluationReport } from './evaluation-report';
import type { CaseReport, ToolCounts, Trial } from './evaluation-report';

export interface EvaluateOptions {
  /** How often each case is run. Default: 1. */
  trials?: number;
  /** Runs before each trial. Tools really run, so put your services back to their start here. */
  beforeEach?: () => unknown;
  /** Stops the evaluation, which then rejects. */
  signal?: AbortSignal;
}

const RULES: OptionRules<EvaluateOptions> = {
  trials: wholeNumber(1),
  beforeEach: FUNCTION,
  signal: SIGNAL,
};

/**
 * Runs each case on a fresh thread, one trial at a time, and reports how often the agent did what the case expects.
 * The tools really run. The agent's own threads are not touched.
 *
 * @example console.log(await evaluate(agent, [{ messages: 'Book HTML Basics', mustRun: ['book_course'] }], { trials: 5 }));
 */
export async function evaluate<Context extends object, State extends object, Output>(
  agent: AgentExecutor<Context, State, Output>,
  cases: readonly EvaluationCase<NoInfer<Context>, NoInfer<State>, NoInfer<Output>>[],
  options: EvaluateOptions = {},
): Promise<EvaluationReport> {
  checkOptions('evaluate', options, RULES);
  if (!agent?.settings) throw new UsageError('evaluate: pass an agent from createAgent or the container.');
  if (!Array.isArray(cases) || cases.length === 0) throw new UsageError('evaluate: pass a list of one or more cases.');
  const entries = cases as readonly EvaluationCase[];
  entries.forEach((entry, index) => checkCase(entry, `evaluate, case ${index + 1}`, agent.tools));

  const evaluation = new Evaluation(agent as unknown as AgentExecutor, options.signal);
  const reports: CaseReport[] = [];
  for (const entry of entries) {
    const trials: Trial[] = [];
    while (trials.length < (options.trials ?? 1)) {
      await options.beforeEach?.();
      trials.push(await evaluation.trial(entry));
    }
    reports.push({ name: nameOf(entry), trials });
  }
  return new EvaluationReport(reports, Object.fromEntries(evaluation.tools));
}

/** A copy of the agent, with threads of its own and middleware that sees what its tools do. */
class Evaluation {
  readonly tools = new Map<string, ToolCounts>();
  private readonly agent: AgentExecutor;
  /** By the call, so that one that is retried counts once. */
  private readonly ran = new Map<ToolCall, CallThatRan>();
  /** The replies of the current turn so far, since a provider's error does not carry them. */
  private spent = NO_USAGE;
  private threadCount = 0;

  constructor(
    { settings }: AgentExecutor,
    private readonly signal?: AbortSignal,
  ) {
    const middleware = [...(settings.options.middleware ?? []), this.observer()];
    this.agent = createAgent({ ...settings.options, threads: new InMemoryThreads(), middleware });
  }

  async trial(entry: EvaluationCase): Promise<Trial> {
    this.ran.clear();
    const { result, usage, error } = await this.converse(entry);
    this.signal?.throwIfAborted();
    const ran = [...this.ran.values()];
    const reasons = forbiddenCalls(entry, ran);
    if (result) reasons.push(...missingCalls(entry, ran), ...(await failedCheck(entry, result, ran)));
    // An outage does not excuse what the model did before it.
    const isOutage = reasons.length === 0 && isProvidersFailure(error);
    if (!result) reasons.push(String(error));
    return { outcome: isOutage ? 'error' : reasons.length > 0 ? 'failed' : 'passed', reasons, ran, usage, result };
  }

  private async converse(entry: EvaluationCase): Promise<{ result?: AgentResult; usage: Usage; error?: unknown }> {
    const { context, state, approve, request } = entry;
    const threadId = `trial-${++this.threadCount}`;
    const messages = [entry.messages]
      .flat()
      .map((message) => (typeof message === 'string' ? humanMessage(message) : message));
    const history = messages.splice(0, messages.findLastIndex(({ role }) => role !== 'user') + 1);
    if (history.length > 0) await this.agent.threads.create(threadId, { context, messages: history });

    const onMethod: Environment['onMethod'] = (call, name, args) =>
      this.ran.set(call, { name, args: copyOf(args) as CallThatRan['args'] });
    let result: AgentResult | undefined;
    let usage = NO_USAGE;
    try {
      for (const message of messages) {
        const options = {
          threadId,
          context,
          approve,
          request,
          signal: this.signal,
          [ON_METHOD]: onMethod,
          ...(!result && { state }),
        };
        this.spent = NO_USAGE;
        result = await this.agent.invoke({ messages: [message] }, options);
        usage = addUsage(usage, result.usage);
      }
      return { result, usage };
    } catch (error) {
      return { usage: addUsage(usage, Object(error).usage ?? this.spent), error };
    }
  }

  private observer(): Middleware {
    return {
      wrapModelCall: async (request, next) => {
        const reply = await next(request);
        this.spent = addUsage(this.spent, reply.usage);
        return reply;
      },

      wrapToolCall: async (request, next) => {
        const { call, definition, runtime } = request;
        const tool = definition && this.agent.tools.lookup.find(call.name);
        if (!tool) return next(request);
        const counts = this.tools.get(call.name) ?? { calls: 0, invalid: 0, repaired: 0 };
        this.tools.set(call.name, counts);
        counts.calls++;
        try {
          const checked = call.problem === undefined ? await checkArguments(tool, call, runtime.context) : undefined;
          if (!checked?.ok) counts.invalid++;
          else if (!isDeepStrictEqual(checked.repaired, call.args)) counts.repaired++;
        } catch {
          // The call meets the same error, and the tool's policy decides what becomes of it.
        }
        return next(request);
      },
    };
  }
}

/** A method may change what it is given. DTOs become plain objects. */
function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  if (Object.prototype.toString.call(value) !== '[object Object]') return value;
  return Object.fromEntries(Object.entries(value as object).map(([key, member]) => [key, copyOf(member)]));
}

/** The other model errors are about what the model wrote, which is what is being judged. */
function isProvidersFailure(error: unknown): boolean {
  return error instanceof ModelError && !['empty_reply', 'call_as_text', 'tool_use_failed'].includes(error.code ?? '');
}

async function failedCheck({ check }: EvaluationCase, result: AgentResult, ran: CallThatRan[]): Promise<string[]> {
  try {
    const verdict = await check?.(result, ran);
    return verdict === undefined || verdict ? [] : [`The check gave ${JSON.stringify(verdict)}.`];
  } catch (error) {
    return [`The check threw ${String(error)}`];
  }
}
