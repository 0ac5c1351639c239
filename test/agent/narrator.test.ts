import fc from 'fast-check';
import { Narrator } from '../../src/agent/events/narrator';
import { Conversation } from '../../src/agent/log/conversation';

const input = { type: 'input', runId: 'run', messages: [{ role: 'user', content: 'Hi' }] } as const;

test('the text after the last reset is the recorded reply, whatever batches were lost, doubled or late', () => {
  const word = fc.constantFrom('a ', 'b ', 'c ');
  const delta = fc.oneof(
    word.map((text) => ({ type: 'text', text })),
    fc.constant({ type: 'reset' }),
  );
  const deltas = fc.array(delta.map((event) => ({ at: 1, event })));

  fc.assert(
    fc.property(deltas, deltas, deltas, fc.array(word), (early, together, late, words) => {
      let shown = '';
      const narrator: any = new Narrator(new Conversation(), (event: any) => {
        shown = event.type === 'reset' ? '' : shown + event.text;
      });
      const content = words.join('');
      narrator.foldWith([input], early);
      narrator.foldWith(
        [{ type: 'reply', step: 1, message: { role: 'assistant', content }, finish: 'stop' }],
        together,
      );
      narrator.foldWith([], late);
      expect(shown).toBe(content);
    }),
    { seed: 7, numRuns: 300 },
  );
});
