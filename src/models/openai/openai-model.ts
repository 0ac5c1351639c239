import { onAbort, untilAborted } from '../../async/abort';
import { withIdKept } from '../call-identity';
import type { ChatModel, ModelReply, ModelRequest } from '../chat-model';
import { Failure, toModelError } from '../failure';
import type { Target } from '../target';
import { chatFormat } from './chat/chat-format';
import { forOllama } from './ollama';
import { bodyWriter } from './request-body';
import { startsHostedCall } from './responses/hosted-approvals';
import { responsesFormat } from './responses/responses-format';
import { checkServerTools } from './server-tools';
import { strictMode } from './strict/strict-mode';
import { connect } from './transport/connection';
import { readReply } from './transport/read-reply';

/** A model behind Chat Completions or the Responses API. */
export function openAIModel(target: Target, apiKey: string | undefined): ChatModel {
  // The key lives in closures only, so that logging the model or an agent cannot show it.
  const connection = connect(target, apiKey);
  const wire = target.api === 'chat' ? chatFormat(target) : responsesFormat(target);
  const strict = target.options.strict ? strictMode(target) : undefined;
  const writeBody = bodyWriter(target, wire, strict);
  const exchange = target.preset.server === 'ollama' ? forOllama(send, target, connection) : send;

  async function send(request: ModelRequest, signal?: AbortSignal, defaults?: object): Promise<ModelReply> {
    try {
      const once = startsHostedCall(request.messages);
      const response = await connection.post(wire.path, writeBody(request, defaults), { signal, once });
      const { idleTimeoutMs } = connection;
      const reply = await readReply(response, wire.reader(request), {
        idleTimeoutMs,
        signal,
        onDelta: request.onDelta,
      });
      const { message } = reply;
      message.toolCalls &&= message.toolCalls.map((call) => withIdKept(call, target));
      strict?.restoreAbsence(message, request);
      return reply;
    } catch (error) {
      throw error instanceof Failure ? toModelError(error, target, connection.key()) : error;
    }
  }

  return {
    info: {
      provider: target.provider,
      model: target.model,
      origin: target.url.origin,
      maxTools: target.preset.maxTools,
    },

    check(setup) {
      checkServerTools(setup.serverTools ?? [], target);
      strict?.check(setup);
    },

    async generate(request) {
      const { signal } = request;
      if (!signal) return exchange(request);
      signal.throwIfAborted();
      // The client never removes its listener, so it must not be given a signal that outlives the request.
      const controller = new AbortController();
      const release = onAbort(signal, () => controller.abort());
      try {
        return await untilAborted(exchange(request, controller.signal), signal);
      } finally {
        release();
      }
    },
  };
}
