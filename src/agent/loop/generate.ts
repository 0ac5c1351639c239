import { untilAborted } from '../../async/abort';
import { TokenLimitError } from '../../errors';
import type { Usage } from '../../messages/usage';
import type { ChatModel, ModelReply, ModelRequest } from '../../models/chat-model';
import { settleReply } from '../../models/settle-reply';
import { toChatModel } from '../../models/to-chat-model';
import { wrapped } from '../../tools/middleware';
import type { Run } from './run';

/** Every model call of a run goes through here, and so through the middleware, which may make several attempts. */
export function generate(run: Run, model: ChatModel, request: ModelRequest): Promise<ModelReply> {
  const { middleware, context, config, signal } = run.environment;
  signal?.throwIfAborted();
  checkTokens(run);
  if (middleware.length === 0) return untilAborted(model.generate(request), signal);
  const chain = wrapped(middleware, 'wrapModelCall', async (passed) => {
    const { model: chosen, context: _context, config: _config, ...forModel } = passed;
    // The reader is told only if an earlier attempt has left it something.
    if (request.onDelta) run.listener!.live({ type: 'reset' });
    return toChatModel(chosen).generate(forModel);
  });
  const replying = untilAborted(chain({ ...request, model, context, config }), signal);
  return replying.then((reply) => settleReply(reply, request, model.info));
}

/** Usage as a record holds it, without zeros. */
export function counted(usage: Partial<Usage> | undefined): Partial<Usage> | undefined {
  let counts: Record<string, number> | undefined;
  for (const name in usage) {
    const count = Number(usage[name as keyof Usage]);
    if (count > 0 && count < Infinity) (counts ??= {})[name] = count;
  }
  return counts;
}

/** A sub-agent keeps to the limits of the runs that it is inside as well. */
function checkTokens({ conversation, maxTotalTokens = Infinity, outer }: Run): void {
  const { spent, usage } = conversation.turn!;
  if (spent >= maxTotalTokens) {
    throw new TokenLimitError(
      `The turn has used ${spent} tokens, and maxTotalTokens is ${maxTotalTokens}. Raise it and resume if the task needs more.`,
      conversation.messages(),
      { usage },
    );
  }
  if (outer) checkTokens(outer);
}
