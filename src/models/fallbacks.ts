import { ModelError } from '../errors';
import type { ChatModel, ModelDelta, ModelReply } from './chat-model';
import { causesOf, isPassing } from './failure';
import { startsHostedCall } from './openai/responses/hosted-approvals';
import { factsOf, isOutOfCredit, NO_CONNECTION } from './refusals';

/** Asks each model in turn until one is available. Every request starts with the first, whose name the whole has. */
export function withFallbacks(models: readonly ChatModel[]): ChatModel {
  const [first] = models;
  const maxTools = Math.min(...models.map(({ info }) => info?.maxTools ?? Infinity));
  const unnamed = { provider: 'custom', model: 'custom' };

  return {
    get info() {
      return maxTools === Infinity ? first.info : { ...(first.info ?? unnamed), maxTools };
    },
    check: (setup) => models.forEach((model) => model.check?.(setup)),
    warnings: (setup) => models.flatMap((model) => model.warnings?.(setup) ?? []),

    async generate(request): Promise<ModelReply> {
      const { onDelta, signal, messages } = request;
      let hasTold = false;
      const watched = (delta: ModelDelta): void | Promise<void> => {
        hasTold = delta.type !== 'reset';
        return onDelta!(delta);
      };
      const asked = onDelta ? { ...request, onDelta: watched } : request;

      for (const model of models.slice(0, -1)) {
        try {
          return await model.generate(asked);
        } catch (error) {
          if (signal?.aborted || !isUnavailable(error) || startsHostedCall(messages)) throw error;
          if (hasTold) await watched({ type: 'reset' });
        }
      }
      return models[models.length - 1].generate(asked);
    },
  };
}

/** An outage, a rate limit or spent credit. An application's own model may throw its client's errors as they are. */
function isUnavailable(error: unknown): boolean {
  const facts = factsOf(error);
  const words = causesOf(error);
  if (error instanceof ModelError) return !error.refused && (error.retryable || isOutOfCredit(words, facts));
  return isOutOfCredit(words, facts) || (facts.status ? isPassing(facts.status) : NO_CONNECTION.test(words));
}
