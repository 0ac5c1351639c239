import { ModelError } from '../errors';
import { withNote } from '../messages/content';
import type { Message } from '../messages/message';
import { addUsage, NO_USAGE } from '../messages/usage';
import { toolCalledInText } from './call-as-text';
import type { ChatModel, ModelReply, ModelRequest } from './chat-model';
import { startsHostedCall } from './openai/responses/hosted-approvals';
import { refusers, withRefusal } from './refusals';
import { settleReply } from './settle-reply';
import { withoutStaleReasoning } from './stale-reasoning';

const streaming = (): typeof import('./settled-deltas') => require('./settled-deltas');

/** Why a reply is neither an answer nor a call: `note` is for the model, and `complaint` for the developer. */
interface Flaw {
  code: 'empty_reply' | 'call_as_text';
  note: string;
  complaint: string;
}

const EMPTY: Flaw = {
  code: 'empty_reply',
  note: '(Your last reply was empty. Reply again.)',
  complaint: 'gave an empty reply, with neither text nor a call. Try again, or use another model.',
};

const settledModels = new WeakMap<ChatModel, Required<ChatModel>>();

/** The model with the rules that hold for every reply. A model that has them is given back as it is. */
export function settledModel(model: ChatModel): Required<ChatModel> {
  let settled = settledModels.get(model);
  if (settled) return settled;
  settled = asSettled({
    get info() {
      return model.info;
    },
    check: (setup) => model.check?.(setup),
    warnings: (setup) => model.warnings?.(setup) ?? [],
    generate: (request) => generate(model, request),
  });
  settledModels.set(model, settled);
  return settled;
}

/** Marks a model whose replies all come from settled models. */
export function asSettled(model: ChatModel): Required<ChatModel> {
  const settled = model as Required<ChatModel>;
  settledModels.set(model, settled);
  return settled;
}

async function generate(model: ChatModel, request: ModelRequest): Promise<ModelReply> {
  const { info } = model;
  const deltas = request.onDelta && new (streaming().SettledDeltas)(request, info);
  let asked: ModelRequest = deltas ? { ...request, onDelta: deltas.onDelta } : request;
  let wasted: ModelReply | undefined;
  let isStripped = false;

  for (;;) {
    let made: ModelReply;
    try {
      made = await model.generate(asked);
    } catch (error) {
      if (request.signal?.aborted) throw error;
      const messages: ModelRequest['messages'] | undefined = isStripped
        ? undefined
        : withoutStaleReasoning(error, asked.messages);
      if (!messages) {
        const thrown = withRefusal(error, info?.provider ?? 'custom');
        if (thrown instanceof ModelError) refusers.set(thrown, info);
        throw thrown;
      }
      [asked, isStripped] = [{ ...asked, messages }, true];
      continue;
    }
    const reply = settleReply(deltas?.withIds(made) ?? made, request, info);
    const flaw = flawOf(reply, request);
    if (!flaw) {
      if (reply.finish === 'refusal') refusers.set(reply.message, info);
      const pause = deltas?.end(reply);
      if (pause) await pause;
      return wasted ? { ...reply, usage: addUsage(addUsage(NO_USAGE, wasted.usage), reply.usage) } : reply;
    }
    await deltas?.onDelta({ type: 'reset' });
    if (wasted || startsHostedCall(request.messages)) throw toModelError(flaw, info);
    request.signal?.throwIfAborted();
    wasted = reply;
    asked = { ...asked, messages: withLastNoted(asked.messages, flaw.note) };
  }
}

function flawOf({ message, finish }: ModelReply, request: ModelRequest): Flaw | undefined {
  if (finish !== 'stop' || message.approvalRequests) return undefined;
  if (!/\S/.test(message.content)) return message.serverToolCalls?.length ? undefined : EMPTY;
  const name = toolCalledInText(message.content, request);
  if (!name) return undefined;
  return {
    code: 'call_as_text',
    note:
      `(Your last reply had a call to ${name} in its text, where it does not run. ` +
      'If you meant it, make a real tool call. If you were quoting it, put it in a code fence.)',
    complaint:
      `wrote a call to ${name} as text, so it was not run. Check that the server's tool parser fits this model ` +
      '(llama.cpp: --jinja; vLLM: --enable-auto-tool-choice and --tool-call-parser).',
  };
}

/** At a low temperature the same request would get the same reply. A new message could upset the order of roles. */
function withLastNoted(messages: readonly Message[], note: string): readonly Message[] {
  const last = messages.at(-1);
  if (last?.role !== 'user' && last?.role !== 'tool') return messages;
  return messages.with(-1, { ...last, content: withNote(last.content, note) });
}

function toModelError({ code, complaint }: Flaw, info: ChatModel['info']): ModelError {
  const name = info ? `${info.provider}:${info.model}` : 'The model';
  const details = { provider: info?.provider ?? 'custom', code, retryable: code === 'empty_reply' };
  return new ModelError(`${name} ${complaint}`, details);
}
