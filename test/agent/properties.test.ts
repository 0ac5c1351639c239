import fc from 'fast-check';
import { Arg, Command, createAgent, InMemoryThreads, Int, scanToolkits, Tool, ToolException } from 'toolwright';
import { scriptedModel } from 'toolwright/testing';
import { expectValidHistory, resultsOf } from '../support/history';
import { never, tool } from '../support/script';

const seed = 20261231;
const KINDS = [
  'good',
  'slow',
  'direct',
  'write',
  'invalid',
  'broken',
  'ghost',
  'handled',
  'throws',
  'hangs',
  'aborts',
  'asks',
];
const callOf = fc.record({ kind: fc.constantFrom(...KINDS), id: fc.constantFrom('', 'x', 'y', undefined) });
const roundsOf = fc.array(fc.array(callOf, { minLength: 1, maxLength: 5 }), { minLength: 1, maxLength: 3 });

test('whatever the calls do, each gets exactly one result, runs at most once, and keeps the result that it reached', async () => {
  const property = fc.asyncProperty(
    roundsOf,
    fc.boolean(),
    fc.constantFrom(1, 2, undefined),
    async (rounds, stored, maxConcurrency) => {
      const controller = new AbortController();
      const [started, finished] = [[], []];
      const traced = (name, run, options = {}) =>
        tool(name, (_, { toolCallId }) => (started.push(toolCallId), run(toolCallId)), options);
      const finish = (id) => (finished.push(id), `did ${id}`);
      const toolkits = [
        traced('good', finish),
        traced('direct', finish, { returnDirect: true }),
        traced('slow', () => new Promise(setImmediate)),
        traced('write', () => new Command({ update: { key: 1 } })),
        traced('invalid', finish, { schema: { type: 'object', required: ['missing'] } }),
        traced('broken', finish),
        traced('handled', () => Promise.reject(new ToolException('No.')), { handleToolError: true }),
        traced('throws', () => Promise.reject(new Error('boom'))),
        traced('hangs', never, { timeoutMs: 1 }),
        traced('aborts', () => (controller.abort(), never())),
        traced('asks', finish, { approval: true }),
      ];
      let serial = 0;
      const steps = rounds.map((round) => ({
        calls: round.map(({ kind, id }) => ({
          name: kind,
          id,
          args: kind === 'broken' ? '{"a":' : { serial: serial++ },
        })),
      }));
      const model = scriptedModel(({ messages }) => {
        expectValidHistory(messages);
        return messages.at(-1).content === 'Again' ? 'ok' : (steps.shift() ?? 'ok');
      });
      const events = [];
      const agent = createAgent({ model, toolkits, maxConcurrency, threads: new InMemoryThreads() });
      const options = { threadId: stored ? 't' : undefined, callbacks: [(event) => events.push(event)] };
      await agent.invoke('Go', { ...options, signal: controller.signal }).catch((error) => {
        expect(`${error.name} ${error.message}`).toMatch(/^(AbortError|StateConflictError|Error boom)/);
      });

      let results = events.flatMap((event) => event.message ?? []);
      if (stored) {
        const { messages } = await agent.invoke('Again', options);
        expectValidHistory(messages);
        results = resultsOf(messages);
      }
      const asked = events.flatMap((event) => event.call?.id ?? []);
      expect(results.map(({ toolCallId }) => toolCallId).sort()).toEqual(asked.sort());
      expect(new Set(started).size).toBe(started.length);
      for (const { toolCallId, content, name } of results) {
        if (finished.includes(toolCallId)) expect(content).toBe(`did ${toolCallId}`);
        if (/not run|Unknown tool/.test(content) || name === 'asks') expect(started).not.toContain(toolCallId);
      }
    },
  );
  await fc.assert(property, { seed, numRuns: 200 });
});

test('valid arguments reach the method unaltered', async () => {
  class Echo {
    @Tool({ description: 'Echoes.' })
    echo(
      @Arg('text') text: string,
      @Arg('number') number: number,
      @Arg('whole', { type: () => Int }) whole: number,
      @Arg('flag', { nullable: true }) flag: boolean,
      @Arg('list', { type: () => [String] }) list: string[],
      @Arg('free', { type: () => Object }) free: object,
    ) {
      return { text, number, whole, flag, list, free };
    }
  }
  const echo = scanToolkits([Echo]).get('echo');
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom('5', ' 5 ', 'true', 'null', '[]', '{"a":1}', ''),
  );
  const number = fc.double({ noNaN: true, min: -1e15, max: 1e15 });
  const leaf = fc.oneof(text, number, fc.boolean(), fc.constant(null));
  const key = fc.oneof(text, fc.constantFrom('__proto__', 'constructor', 'toString'));
  const free = fc.dictionary(key, fc.oneof(leaf, fc.array(leaf), fc.dictionary(key, leaf)));
  const args = fc.record({
    text,
    number,
    whole: fc.maxSafeInteger(),
    flag: fc.option(fc.boolean()),
    list: fc.array(text),
    free,
  });
  await fc.assert(
    fc.asyncProperty(args, async (given) => {
      expect(JSON.stringify(await echo.invoke(JSON.stringify(given)))).toBe(JSON.stringify(given));
    }),
    { seed, numRuns: 300 },
  );
});
