import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { untilAborted } from '../../async/abort';
import { ToolwrightError, UsageError } from '../../errors';
import { copy } from '../../json/json-value';
import { isContent } from '../../messages/content';
import type { Content } from '../../messages/message';
import { toToolCall } from '../../messages/tool-call';
import { wrapped } from '../middleware';
import type { ToolCallRequest, ToolCallResult } from '../middleware';
import { ActiveCall } from './active-call';
import { outcomeOfError } from './error-policy';
import { errorResult, FEEDBACK, mustNotRepeat } from './feedback';
import type { Answered, Failed, Outcome } from './outcome';

/** A route's way through prepare, execute and finalise. It never rejects. */
type Stages = (call: ActiveCall) => Promise<Outcome>;

/** Runs the stages inside the `wrapToolCall` middleware, if there is any. The route ends the call. */
export function wrapCall(call: ActiveCall, stages: Stages): Promise<Outcome> {
  const isWrapped = call.request.environment.middleware.some((layer) => layer.wrapToolCall);
  return isWrapped ? new WrappedCall(call, stages).run() : stages(call);
}

/**
 * Middleware sees only messages and errors. Whatever it does, the outcome keeps what the stages found out:
 * that the method ran, or may have, and what it wrote.
 */
class WrappedCall {
  /** The latest pass through the stages, and how it ended. */
  private pass?: ActiveCall;
  private inner?: Outcome;
  private passing?: Promise<Outcome>;

  constructor(
    private readonly outer: ActiveCall,
    private readonly stages: Stages,
  ) {}

  async run(): Promise<Outcome> {
    const { outer } = this;
    const { call, environment } = outer.request;
    const { signal } = environment;
    const chain = wrapped(environment.middleware, 'wrapToolCall', (request) => this.next(request));
    try {
      const answering = chain({ call, definition: outer.tool?.definition, runtime: outer.runtime });
      // After an abort, a result that is already on its way out still gets through.
      const result = await untilAborted(answering, signal).catch((error: unknown) =>
        Promise.race([answering, setImmediate().then(() => Promise.reject(error))]),
      );
      const { inner } = this;
      return inner?.kind === 'waiting' || inner?.kind === 'stopped' ? inner : this.withResult(result, inner);
    } catch (error) {
      const { inner } = this;
      if (inner?.kind === 'stopped' || (inner?.kind === 'failed' && inner.error === error)) return inner;
      const failed = await outcomeOfError(error, outer);
      if (inner?.kind === 'waiting' || inner?.message.status !== 'success') {
        return failed.kind === 'stopped'
          ? failed
          : { ...failed, message: { ...failed.message, ...this.uncertainty() } };
      }
      // The stages' own result is not shown in place of the middleware's, since it may have been due for masking.
      const { artifact: _artifact, ...message } = inner.message;
      const content = FEEDBACK.withheld + (failed.kind === 'answered' ? ` ${String(failed.message.content)}` : '');
      const withheld = { message: { ...message, content }, update: inner.update };
      return failed.kind === 'stopped' ? { kind: 'answered', ...withheld } : { ...failed, ...withheld };
    }
  }

  private async next({ call: passed }: ToolCallRequest): Promise<ToolCallResult> {
    const { request, tool } = this.outer;
    const last = this.inner;
    const isOpen = this.pass?.ended === false || (last && 'message' in last && mustNotRepeat(last.message));
    if (last?.kind !== 'stopped' && (!isOpen || tool?.options.idempotent)) {
      const call = passed === request.call ? passed : toToolCall({ ...passed, id: request.call.id });
      this.passing = this.takePass(new ActiveCall({ ...request, call }, this.outer));
    }
    const inner = await this.passing!;
    // A copy, so that what middleware changes in place can be told from what the stages gave.
    if (inner.kind === 'answered') return { ...inner.message, content: copy(inner.message.content) };
    if (inner.kind === 'waiting') return { ...errorResult(request.call, FEEDBACK.waiting), pending: true };
    if (inner.kind === 'failed') throw inner.error;
    throw inner.error ?? new ToolwrightError('The call was not run here: another run has taken it over.');
  }

  private async takePass(pass: ActiveCall): Promise<Outcome> {
    this.pass = pass;
    try {
      return (this.inner = await this.stages(pass));
    } finally {
      pass.end();
    }
  }

  private withResult(result: ToolCallResult, inner: Answered | Failed | undefined): Answered {
    if (!isContent(result?.content)) {
      throw new UsageError('wrapToolCall must return a tool message, such as the one that next(request) gives.');
    }
    const { id: toolCallId, name } = this.outer.request.call;
    const { pending: _pending, ...fields } = result;
    const status = result.status === 'error' ? 'error' : 'success';
    const isSame = inner !== undefined && isDeepStrictEqual(inner.message.content, result.content);
    return {
      kind: 'answered',
      message: { ...fields, role: 'tool', toolCallId, name, status, ...this.uncertainty() },
      returned: isSame ? inner.returned : { value: result.content },
      data: isSame ? inner.data : dataIn(result.content, inner),
      isEmpty: isSame && inner.isEmpty,
      note: inner?.note,
      update: inner?.update,
      direct: inner?.direct && status === 'success',
    };
  }

  private uncertainty(): { outcome: 'unknown' } | undefined {
    const { pass, inner } = this;
    const isRunning = pass?.started && !pass.ended;
    return isRunning || (inner && 'message' in inner && inner.message.outcome) ? { outcome: 'unknown' } : undefined;
  }
}

/** The JSON in a result that middleware changed or made, so that a mask or a cache holds for scripts and MCP clients too. */
function dataIn(content: Content, inner: Answered | Failed | undefined): unknown {
  if (inner ? inner.data === undefined : !/^[[{]/.test(content as string)) return undefined;
  try {
    return JSON.parse(content as string);
  } catch {
    return undefined;
  }
}
