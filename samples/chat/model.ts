import { setTimeout as sleep } from 'node:timers/promises';
import { textOf } from 'toolwright';
import type { ChatModel, ModelRequest } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import type { ScriptedReply } from 'toolwright/testing';
import { sampleModel } from '../sample-model';

const PACKING = `For two nights in the hills, pack **light, warm and dry**.

| For | Bring | Weight |
| --- | --- | --: |
| Sleeping | Tent, mat and a bag for 0 °C | 3.4 kg |
| Eating | Stove, gas, pot and five meals | 2.1 kg |
| Wearing | Rain shell, fleece and spare socks | 1.2 kg |

1. Put the sleeping bag at the bottom, inside a dry bag.
2. Keep the heavy things close to your back.
3. Leave the rain shell on top, where you can reach it.`;

let attempts = 0;

function play({ messages }: ModelRequest): string | ScriptedReply {
  const last = messages.at(-1)!;
  const text = textOf(last.content);
  if (last.role === 'tool') {
    if (last.status === 'error') return 'All right, I have left the order as it is.';
    if (last.name === 'ask_user') return `Noted: the courier will come on **${text}**.`;
    const opening = ['Good news:', 'Here you are:'][attempts++ % 2];
    return `${opening} ${last.name === 'refund' ? 'the **€249** are on their way back.' : 'your tent arrives on **Thursday**.'}`;
  }
  if (typeof last.content !== 'string')
    return 'Your attachment has arrived. A real model could tell you what is in it.';
  if (/refund/i.test(text)) return { calls: [{ name: 'refund', args: { order: 'A-1042', euros: 249 } }] };
  if (/order/i.test(text)) return { calls: [{ name: 'find_order' }] };
  if (/deliver/i.test(text)) {
    return {
      calls: [{ name: 'ask_user', args: { question: 'Which day suits you?', choices: ['Friday', 'Saturday'] } }],
    };
  }
  if (/pack/i.test(text)) return PACKING;
  return 'I am a script, not a real model. Ask about your **order**, a **refund**, the **delivery** or what to **pack**.';
}

/** A script that takes its time over each word, unless TOOLWRIGHT_MODEL names a real model. */
export const model: ChatModel = process.env.TOOLWRIGHT_MODEL
  ? sampleModel([])
  : {
      generate: (request) =>
        scriptedModel(play).generate({
          ...request,
          onDelta: (delta) => sleep(45, delta, { signal: request.signal }).then(request.onDelta),
        }),
    };
