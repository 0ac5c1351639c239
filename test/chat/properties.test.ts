import fc from 'fast-check';
import { calls, never } from '../support/script';
import { plain } from './support/client';
import { desk } from './support/desk';

const CALLS = { weather: { city: 'Oslo' }, pay: { euros: 5 }, ask_user: { question: 'When?' }, missing: {} };

const replies = fc.array(
  fc.record({
    text: fc.constantFrom('', 'Some text.'),
    reasoning: fc.constantFrom('', 'Hm.'),
    names: fc.array(fc.constantFrom(...Object.keys(CALLS)), { maxLength: 3 }),
    isStopped: fc.constantFrom(false, false, false, true),
  }),
  { maxLength: 8 },
);
const actions = fc.array(fc.tuple(fc.constantFrom('send', 'edit', 'regenerate', 'reload'), fc.nat(9)), {
  maxLength: 6,
});

test.each([6, 7])('whatever the model and the user do, the client of ai %i holds what the history gives', (version) =>
  fc.assert(
    fc.asyncProperty(replies, actions, fc.boolean(), async (script, list, reasoning) => {
      const rest = [...script];
      async function play({ onDelta, toolChoice }) {
        const { text = 'The end.', reasoning, names = [], isStopped } = rest.shift() ?? ({} as any);
        if (isStopped)
          return (await onDelta({ type: 'text', text: 'So f' }), void made.call('POST', '/t/stop'), never());
        if (names.length === 0 || toolChoice === 'none') return { text: text || 'Fine.', reasoning };
        return { text, reasoning, ...calls(...names.map((name) => [name, CALLS[name]])) };
      }
      const made = desk(play, { version, reasoning, show: ['weather'], canApprove: () => true });
      const open = (messages) => made.client({ messages, sendAutomaticallyWhen: () => false });
      let chat = open([]);

      /** Version 6 cannot be told of a decision, which shows when a stopped turn is streamed again. */
      const comparable = (messages) =>
        JSON.parse(JSON.stringify(messages, (key, value) => (version === 6 && key === 'approval' ? undefined : value)));
      const expectHistory = async () => {
        if (chat.error) expect(made.errors.at(-1).name).toBe('RepeatedFailureError');
        expect(comparable(plain(chat.messages))).toEqual(comparable((await made.history()).messages));
      };

      for (const [index, [action, choice]] of [['send', 0] as const, ...list].entries()) {
        const pick = (role) => chat.messages.filter((message) => message.role === role).reverse()[choice % 3]?.id;
        if (action === 'reload') chat = open((await made.history()).messages);
        else if (action === 'regenerate') await chat.regenerate({ messageId: pick('assistant') });
        else
          await chat.sendMessage({ text: `Message ${index}`, messageId: action === 'edit' ? pick('user') : undefined });
        await expectHistory();

        for (let turn = choice; ; turn++) {
          const asked = chat
            .parts()
            .filter((part) => part.state === 'approval-requested' || part.providerExecuted === false);
          if (asked.length === 0) break;
          const { toolCallId: id, state } = asked[turn % asked.length];
          if (state === 'approval-requested') await chat.addToolApprovalResponse({ id, approved: turn % 3 > 0 });
          else if (turn % 3 > 0) await chat.addToolOutput({ tool: 'ask_user', toolCallId: id, output: 'Now' });
          else await chat.addToolOutput({ tool: 'ask_user', toolCallId: id, state: 'output-error', errorText: 'No' });
          await chat.sendMessage();
          await expectHistory();
        }
      }
    }),
    { seed: 15, numRuns: 12, endOnFailure: true },
  ),
);
