import type { ChatModel, ModelReply, ModelRequest } from '../models/chat-model';
import { untilAborted } from '../async/abort';
import { wrapped } from '../runtime/middleware';
import type { Run } from './run';

/** Every model call of a run goes through here, and so through the middleware, which may make several attempts. */
export function generate(
  { agent, environment }: Run,
  request: ModelRequest,
  { model = agent.model, beforeAttempt }: { model?: ChatModel; beforeAttempt?: () => void },
): Promise<ModelReply> {
  const { middleware, context, config, signal } = environment;
  signal?.throwIfAborted();
  if (middleware.length === 0) return untilAborted(model.generate(request), signal);
  const chain = wrapped(middleware, 'wrapModelCall', async (passed) => {
    const { model: chosen, context: _context, config: _config, ...forModel } = passed;
    beforeAttempt?.();
    return chosen.generate(forModel);
  });
  return untilAborted(chain({ ...request, model, context, config }), signal);
}
