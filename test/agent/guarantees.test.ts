import fc from 'fast-check';
import { agentTool, Command, createAgent, humanMessage, InMemoryThreads, ModelError, toolResult } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { expectValidHistory } from '../support/history';
import { calls, tool } from '../support/script';

const words = (length) => 'word '.repeat(length / 5);

const job = fc.record({
  tool: fc.constantFrom('send', 'send', 'approve', 'delegate'),
  argument: fc.constantFrom(0, 0, 2000, 60_000),
  result: fc.constantFrom('short', 'short', 'long', 'image', 'filtered'),
});
const turn = fc.record({
  rounds: fc.array(fc.array(job, { minLength: 1, maxLength: 3 }), { maxLength: 3 }),
  message: fc.constantFrom('plain', 'plain', 'pasted', 'image', 'filtered'),
  /** What befalls the run at its nth model call or method. */
  trouble: fc.option(fc.record({ kind: fc.constantFrom('abort', 'outage'), at: fc.nat(6) })),
  then: fc.constantFrom('resume', 'resume', 'go on', 'edit'),
});
const world = fc.record({
  window: fc.constantFrom(12_000, 40_000, Infinity),
  statesLimit: fc.boolean(),
  contextBudget: fc.constantFrom(undefined, undefined, 5000),
  turns: fc.array(turn, { minLength: 1, maxLength: 4 }),
});

const IMAGE = { type: 'image', url: 'https://example.com/expired.png' } as const;
const RESULTS = { short: 'sent', long: words(50_000), image: [IMAGE], filtered: 'FORBIDDEN' };
const MESSAGES = {
  plain: [],
  pasted: [{ type: 'text', text: words(80_000) }],
  image: [IMAGE],
  filtered: [{ type: 'text', text: 'FORBIDDEN' }],
};

async function play({ window, statesLimit, contextBudget, turns }) {
  const threads = new InMemoryThreads();
  const effects: string[] = [];
  let current = { rounds: [], trouble: null, moments: 0, controller: new AbortController() };

  function passMoment() {
    if (current.trouble?.at !== current.moments++) return;
    if (current.trouble.kind === 'abort') current.controller.abort();
    else throw new ModelError('Down.', { provider: 'p', retryable: true });
  }

  /** It makes every call of the turn again that it cannot see has been made. */
  const model = scriptedModel(({ messages }) => {
    const shown = JSON.stringify(messages);
    expectValidHistory(messages);
    const tokens = statesLimit ? { limit: window / 4, sent: shown.length / 4 } : undefined;
    if (shown.length > window) return new ModelError('Too long.', { provider: 'p', refused: 'overflow', tokens });
    if (/FORBIDDEN|expired\.png/.test(shown)) return new ModelError('Refused.', { provider: 'p', refused: 'content' });
    passMoment();
    const open = current.rounds
      .map((jobs) => jobs.filter(({ id }) => !shown.includes(id)))
      .find((jobs) => jobs.length > 0);
    const callOf = ({ tool: name, id, argument, result }) =>
      name === 'delegate' ? [name, { input: id }] : [name, { body: words(argument), id, result }];
    return open ? calls(...open.map(callOf)) : 'ok';
  });

  function send({ id, result }) {
    effects.push(id);
    if (current.trouble?.kind === 'abort') passMoment();
    return result
      ? new Command({ update: { sent: [id], messages: [{ role: 'tool', content: RESULTS[result] }] } })
      : toolResult({ content: 'sent' });
  }
  const helper = createAgent({
    toolkits: [tool('send', send)],
    model: scriptedModel(
      ({ messages }) => (passMoment(), messages.length === 1 ? calls(['send', { id: messages[0].content }]) : 'Done.'),
    ),
  });
  const toolkits = [
    tool('send', send),
    tool('approve', send, { approval: true }),
    agentTool(helper, { name: 'delegate', description: 'Hand over.' }),
  ];
  const state = { sent: { default: () => [], reducer: (old, update) => [...old, ...update] } };
  const warm = createAgent({ model, toolkits, threads, state, contextBudget });

  let replaces;
  for (const [number, { rounds, message, trouble, then }] of turns.entries()) {
    const agent = number % 2 ? warm : createAgent({ model, toolkits, threads, state, contextBudget });
    const named = rounds.map((jobs, round) =>
      jobs.map((each, index) => ({ ...each, id: `job_${number}${round}${index}` })),
    );
    current = { rounds: named, trouble, moments: 0, controller: new AbortController() };
    const input = { messages: [humanMessage([{ type: 'text', text: 'Do the jobs.' }, ...MESSAGES[message]])] };
    const options = { threadId: 't', messageId: `m${number}`, replaces, signal: current.controller.signal };
    let end = await agent.invoke(input, options).catch((error) => error);
    for (let attempt = 0; then === 'resume' && end.stopReason !== 'answer' && attempt < 6; attempt++) {
      const { pending } = await agent.threads.read('t');
      const decisions = Object.fromEntries(pending.map(({ id }) => [id, { approve: true as const }]));
      end = await agent.resume('t', { decisions }).catch((error) => error);
    }
    const mayFail = message === 'filtered' || (message === 'pasted' && contextBudget);
    if (then === 'resume' && !mayFail) expect(end).toMatchObject({ output: 'ok' });
    replaces = then === 'edit' ? `m${number}` : undefined;
  }

  current = { rounds: [], trouble: null, moments: 0, controller: new AbortController() };
  const last = await warm.invoke('Hello?', { threadId: 't' });
  expect(last.output).toBe('ok');
  expect(effects).toEqual([...new Set(effects)]);
  expectValidHistory(last.messages);
  const reread = await createAgent({ model, threads }).threads.read('t');
  expect([reread.state, reread.messages]).toEqual([last.state, last.messages]);
  const kept = last.messages
    .flatMap((message: any) => message.toolCalls ?? [])
    .filter(({ name }) => name !== 'delegate');
  expect(last.state.sent.toSorted()).toEqual(
    [...new Set(kept.map(({ args }) => args.id))].filter((id) => effects.includes(id)).sort(),
  );
}

test('a thread goes on, no effect repeats, and its state reads back as it was accepted', async () => {
  await fc.assert(fc.asyncProperty(world, play), { seed: 13, numRuns: 60 });
});
