import type { ToolMessage } from 'toolwright';
import { onEachDatabase } from './support/back-ends';
import { outline, PURCHASE, shopAgent } from './support/shop';
import { until } from './support/waiting';
import { workersOn } from './support/workers';

onEachDatabase('A run in a child process', (create) => {
  async function setUp(leaseMs?: number) {
    const database = await create();
    const storage = await database.open();
    const read = (threadId: string) => shopAgent(storage).threads.read(threadId);
    return { kind: database.kind, storage, read, ...(await workersOn(database.location, leaseMs)) };
  }

  it('is finished by another process, wherever it was killed', async () => {
    const { start, pointsOf, timesAt, read } = await setUp(1000);
    const survivor = await start();
    await survivor.run({ threadId: 'rehearsal', input: 'buy' });
    const points = pointsOf('rehearsal');
    expect(points.join()).toMatch(/model call.*before charge.*writing start.*in charge.*while writing result.*after/);

    const crash = async (at: string) => {
      const job = { threadId: at, input: 'buy', trap: { at, then: 'SIGKILL' as const } };
      expect([at, await (await start()).run(job)]).toEqual([at, 'exit SIGKILL']);
      return pointsOf(at);
    };
    const recover = async (at: string, passed: string[]) => {
      // Only a crash in the very first write leaves nothing to resume.
      const input = at === points[0] && !(await read(at)) ? 'buy' : undefined;
      expect([at, await survivor.run({ threadId: at, input })]).toEqual([at, 'Done: buy']);
      const { messages } = (await read(at))!;
      expect([at, outline(messages)]).toEqual([at, PURCHASE]);
      const resultOf = (id: string) =>
        messages.find((m): m is ToolMessage => m.role === 'tool' && m.toolCallId === id)!;

      expect([at, resultOf('stock').content]).toEqual([at, 'In stock.']);
      if (passed.includes('after writing result stock')) expect([at, timesAt(at, 'in stock')]).toEqual([at, 1]);
      for (const order of ['a', 'b']) {
        const { content } = resultOf(`charge_${order}`);
        const charges = timesAt(at, `in charge ${order}`);
        const wasUnderWay =
          passed.includes(`before charge ${order}`) &&
          at !== `before charge ${order}` &&
          !passed.includes(`after writing result charge_${order}`);
        if (wasUnderWay && content !== `Charged ${order}.`) {
          const chargesBefore = Number(passed.includes(`in charge ${order}`));
          expect([at, content, charges]).toEqual([at, expect.stringMatching(/unknown/i), chargesBefore]);
        } else expect([at, content, charges]).toEqual([at, `Charged ${order}.`, 1]);
      }
    };
    const crashes: string[][] = [];
    for (let from = 0; from < points.length; from += 3) {
      crashes.push(...(await Promise.all(points.slice(from, from + 3).map(crash))));
    }
    for (const [index, at] of points.entries()) await recover(at, crashes[index]);
  }, 180_000);

  it('keeps its thread through a tool that outlasts the lease time', async () => {
    const { start, timesAt, read } = await setUp(1500);
    const [slow, eager] = await Promise.all([start(), start()]);
    const first = slow.run({ threadId: 'chat', input: 'buy', trap: { at: 'in charge b', then: 3500 } });
    await until(() => timesAt('chat', 'in charge b'));
    expect(await Promise.all([first, eager.run({ threadId: 'chat', input: 'c' })])).toEqual(['Done: buy', 'Done: c']);
    expect(outline((await read('chat'))!.messages).slice(0, 8)).toEqual([...PURCHASE, 'c']);
  });

  it('can neither write nor start a method when it wakes from a freeze past its lease', async () => {
    const { start, pointsOf, storage, read, kind } = await setUp(1000);
    const survivor = await start();
    await survivor.run({ threadId: 'rehearsal', input: 'buy' });
    const lastStart = pointsOf('rehearsal').findLast((point) => point.startsWith('after writing start'))!;
    const points = ['in model call 1', 'before charge b', lastStart, 'in charge b'];
    // A process that is frozen inside a write to SQLite holds the file's lock.
    if (kind === 'PostgreSQL') points.push(lastStart.replace('after', 'while'));

    const freezes = points.map(async (at) => {
      const frozen = await start();
      const outcome = frozen.run({ threadId: at, input: 'buy', trap: { at, then: 'SIGSTOP' } });
      await until(() => pointsOf(at).includes(at));
      expect(await survivor.run({ threadId: at })).toBe('Done: buy');
      const traces = async () => ({
        at,
        records: await storage.threads.read({ scope: [], id: at }),
        methods: pointsOf(at).filter((point) => /^in (charge|stock)/.test(point)),
      });
      const before = await traces();
      frozen.wake();
      expect([at, await outcome]).toEqual([at, expect.stringMatching(/^LeaseLostError/)]);
      expect(await frozen.close()).toBe('exit 0');
      expect(await traces()).toEqual(before);
      expect(outline((await read(at))!.messages)).toEqual(PURCHASE);
    });
    await Promise.all(freezes);
  });
});
