import { withIdKept } from '../call-identity';
import type { ChatModel, ModelReply, ModelRequest } from '../chat-model';
import { Failure, toModelError } from '../failure';
import { withOwnSignal } from '../own-signal';
import { refusesOrder } from '../role-order';
import { sentSchemas } from '../sent-schemas';
import type { Target } from '../target';
import { chatFormat } from './chat/chat-format';
import { bodyWriter } from './request-body';
import { startsHostedCall } from './responses/hosted-approvals';
import { checkServerTools } from './server-tools';
import { connect } from './transport/connection';
import { readReply } from './transport/read-reply';

// Loaded only for the models that need them, so they do not delay the start.
const responses = (): typeof import('./responses/responses-format') => require('./responses/responses-format');
const ollama = (): typeof import('./ollama') => require('./ollama');

/** A model behind Chat Completions or the Responses API. */
export function openAIModel(target: Target, apiKey: string | undefined): ChatModel {
  // The key lives in closures only, so that logging the model or an agent cannot show it.
  const connection = connect(target, apiKey);
  const formatFor = target.api === 'chat' ? chatFormat : responses().responsesFormat;
  const wire = formatFor(target);
  const schemas = sentSchemas(target);
  let writeBody = bodyWriter(target, wire, schemas);
  const exchange = target.preset.server === 'ollama' ? ollama().forOllama(send, target, connection) : send;

  async function send(request: ModelRequest, signal?: AbortSignal, defaults?: object): Promise<ModelReply> {
    const used = target;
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
      schemas.strict?.restoreAbsence(message, request);
      return reply;
    } catch (error) {
      if (!used.preset.strictTurns && refusesOrder(error)) {
        // A model's name need not show what its chat template wants, so that is learnt from the first refusal.
        target = { ...target, preset: { ...target.preset, strictTurns: true } };
        writeBody = bodyWriter(target, formatFor(target), schemas);
        return send(request, signal, defaults);
      }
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
    check({ serverTools = [], outputSchema }) {
      checkServerTools(serverTools, target);
      if (outputSchema) schemas.strict?.output(outputSchema);
    },
    warnings: schemas.strict?.warnings,
    generate: (request) => withOwnSignal(request, exchange),
  };
}
