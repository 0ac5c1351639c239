import { setImmediate } from 'node:timers/promises';
import { UsageError } from '../errors';
import { isContent } from '../messages/content';
import { toToolCall } from '../messages/tool-call';
import { untilAborted } from '../async/abort';
import { wrapped } from '../runtime/middleware';
import type { ToolCallRequest, ToolCallResult } from '../runtime/middleware';
import { CallLife } from './call-runtime';
import type { CallOutcome, CallSite } from './call-site';
import { outcomeOfError } from './error-policy';
import { FEEDBACK } from './feedback';

/**
 * One call inside its middleware, which sees only messages and errors. Whatever the middleware does, the outcome keeps
 * what the pipeline found out: that the method ran, or may have, and what it wrote.
 */
export class WrappedCall {
  private readonly life: CallLife;
  private inner?: CallOutcome;
  /** The method has started, and the pipeline has not answered yet. */
  private isRunning = false;
  private interruption?: { error: unknown };

  constructor(
    private readonly site: CallSite,
    private readonly settle: (site: CallSite) => Promise<CallOutcome>,
  ) {
    this.life = new CallLife(site.environment, site);
  }

  async run(): Promise<CallOutcome> {
    const { site, life } = this;
    const { call, environment } = site;
    const { signal } = environment;
    const tool = site.tools.find(call.name);
    const chain = wrapped(environment.middleware, 'wrapToolCall', (request) => this.next(request));
    try {
      const answering = chain({
        call,
        definition: tool?.definition,
        runtime: life.runtime,
      });
      // After an abort, a result that is already on its way out still gets through.
      const result = await untilAborted(answering, signal).catch((error: unknown) =>
        Promise.race([answering, setImmediate().then(() => Promise.reject(error))]),
      );
      if (this.interruption) throw this.interruption.error;
      return this.inner?.pending ? this.inner : this.withResult(result);
    } catch (error) {
      const { inner, interruption } = this;
      if (interruption) throw interruption.error;
      if (inner?.failure && inner.failure.error === error) return inner;
      if (signal?.aborted && inner?.message.status !== 'success') throw signal.reason;
      return this.withheld(signal?.aborted ? undefined : await outcomeOfError(error, site, tool));
    } finally {
      life.end();
    }
  }

  private async next(request: ToolCallRequest): Promise<ToolCallResult> {
    const { site, inner } = this;
    const mayHaveRun = inner?.message.outcome && !site.tools.find(site.call.name)?.options.idempotent;
    if (mayHaveRun) return inner.message;

    const call = request.call === site.call ? site.call : toToolCall({ ...request.call, id: site.call.id });
    const beforeMethod = async (): Promise<void> => {
      if (!this.life.ended) await site.beforeMethod?.();
      if (this.life.ended) throw new UsageError('wrapToolCall has answered already, so the call was not run.');
      this.isRunning = true;
    };
    try {
      this.inner = await this.settle({ ...site, call, beforeMethod });
    } catch (error) {
      this.interruption = { error };
      throw error;
    } finally {
      this.isRunning = false;
    }
    const { failure, pending, message } = this.inner;
    if (failure) throw failure.error;
    return pending ? { ...message, pending: true } : message;
  }

  private withResult(result: ToolCallResult): CallOutcome {
    if (!isContent(result?.content)) {
      throw new UsageError('wrapToolCall must return a tool message, such as the one that next(request) gives.');
    }
    const { inner } = this;
    const { id: toolCallId, name } = this.site.call;
    const { pending: _pending, ...fields } = result;
    const status = result.status === 'error' ? 'error' : 'success';
    return {
      message: { ...fields, role: 'tool', toolCallId, name, status, ...this.doubt() },
      returned: inner?.message.content === result.content ? inner.returned : { value: result.content },
      update: inner?.update,
      direct: inner?.direct && status === 'success',
      edit: inner?.edit,
    };
  }

  /** The middleware gave no result. The pipeline's own is not shown in its place, since it may have been due for masking. */
  private withheld(failed: CallOutcome | undefined): CallOutcome {
    const { inner } = this;
    if (failed && inner?.message.status !== 'success')
      return { ...failed, message: { ...failed.message, ...this.doubt() } };
    const { artifact: _artifact, ...message } = inner!.message;
    const reason = failed && !failed.failure ? ` ${String(failed.message.content)}` : '';
    return { ...failed, message: { ...message, content: FEEDBACK.withheld + reason }, update: inner!.update };
  }

  private doubt(): { outcome: 'unknown' } | undefined {
    return this.isRunning || this.inner?.message.outcome ? { outcome: 'unknown' } : undefined;
  }
}
