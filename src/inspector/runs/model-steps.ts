import type { Message, ModelCallRequest, ModelDelta, ModelReply } from '../../index';
import type { ModelStep } from '../protocol';
import { modelName, shown } from '../show';
import { watchFailedRequests } from './failed-requests';
import type { Recording } from './recording';

/** Records each attempt that reaches a model. */
export class ModelSteps {
  private last?: { step: ModelStep; messages: readonly Message[] };

  constructor(private readonly recording: Recording) {}

  async call(request: ModelCallRequest, next: (request: ModelCallRequest) => Promise<ModelReply>): Promise<ModelReply> {
    const { recording } = this;
    const { onDelta } = request;
    const step = this.add(request);
    const mark = (text: string): void => recording.update(step, { marks: [...new Set([...step.marks, text])] });
    const watchDelta = (delta: ModelDelta): void | Promise<void> => {
      if (delta.type === 'reset') {
        recording.update(step, { text: '', reasoning: '' });
        mark('started again');
      } else if (delta.type !== 'arguments' && recording.hasRoom) {
        recording.update(step, { [delta.type]: step[delta.type] + recording.keep(delta.text) });
      }
      return onDelta!(delta);
    };

    try {
      const reply = await watchFailedRequests(
        () => next({ ...request, onDelta: onDelta && watchDelta }),
        (failure) => recording.update(step, { failures: [...step.failures, recording.keep(failure)] }),
      );
      const { role: _role, content, reasoning, ...extras } = reply.message;
      if (step.failures.length > 0) mark('retried');
      recording.update(step, {
        status: reply.finish === 'length' || reply.finish === 'refusal' ? reply.finish : 'success',
        text: recording.keep(content),
        reasoning: recording.keep(reasoning ?? ''),
        extras: Object.keys(extras).length > 0 ? recording.keep(shown(extras)) : undefined,
        usage: reply.usage,
      });
      return reply;
    } catch (error) {
      recording.update(
        step,
        request.signal?.aborted ? { status: 'cancelled' } : { status: 'failed', error: recording.keepFailure(error) },
      );
      throw error;
    } finally {
      recording.update(step, { ms: recording.now() - step.at });
    }
  }

  private add({ model, messages, tools = [], onDelta }: ModelCallRequest): ModelStep {
    const { recording, last } = this;
    if (last?.step.status === 'failed') recording.update(last.step, { status: 'retried' });
    let repeated = 0;
    while (repeated < messages.length && isSame(messages[repeated], last?.messages[repeated])) repeated++;
    const step = recording.add<ModelStep>({
      kind: 'model',
      name: modelName(model),
      status: 'running',
      // Every reply of a run is streamed, and nothing else is.
      marks: onDelta ? [] : ['summary'],
      messages: recording.keep(shown(messages.slice(repeated))),
      repeated,
      tools: recording.keep(tools.map(({ name }) => name).join(', ')),
      failures: [],
      text: '',
      reasoning: '',
    });
    this.last = { step, messages };
    return step;
  }
}

function isSame(message: Message, other: Message | undefined): boolean {
  return message === other || shown(message) === shown(other);
}
