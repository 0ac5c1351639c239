import fc from 'fast-check';
import { Conversation } from '../../src/agent/conversation';
import { Narrator } from '../../src/temporal/narrator';
import { shownText } from './support/cluster';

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
      const narrator: any = new Narrator(new Conversation({}));
      const content = words.join('');
      const reply = { type: 'reply', step: 1, message: { role: 'assistant', content }, finish: 'stop' };
      const events = [
        ...narrator.tell([input], early),
        ...narrator.tell([reply], together),
        ...narrator.tell([], late),
      ];

      expect(shownText(events)).toBe(content);
    }),
    { seed: 7, numRuns: 300 },
  );
});
