import { calls, gate, never, tool } from '../support/script';
import { inspect } from './client';
import { shop } from './shop';

const hang = { name: 'hang', args: '' };

test('keeps the latest 100 runs', async () => {
  const { ask, call } = await inspect(shop([], { more: [tool('ping', () => 'pong')] }));
  const ids: string[] = [];
  for (let count = 0; count < 103; count++) ids.push((await call('ping')).id);
  expect((await ask('changes', { since: -1 })).ids).toEqual(ids.slice(3));
});

test('cuts a large result, and forgets runs sooner when they are large', async () => {
  const { ask, until } = await inspect(shop([], { more: [tool('dump', () => ' '.repeat(2_000_500))] }));
  let [last, since] = ['', -1];
  for (let count = 0; count < 18; count++) {
    last = await ask('call', { name: 'dump', args: '' });
    since = (await ask('changes', { since })).version;
  }
  expect((await until(last)).steps[0].result.trim()).toBe('… [500 more characters were not kept]');
  expect((await ask('changes', { since: -1 })).ids).toHaveLength(15);
});

test('keeps the latest progress of a call, and the first 1,000 steps of a run', async () => {
  const count = (_args, { streamWriter }) => Array.from({ length: 50 }, (_, index) => streamWriter(index)).length;
  const script = [calls('count'), calls(...Array(1000).fill('ping')), 'Done.'];
  const { run } = await inspect(shop(script, { more: [tool('count', count), tool('ping', () => 'pong')] }));
  const { status, steps, omitted } = await run('send', { threadId: 't', text: 'Go' });
  expect([status, steps.length, omitted]).toEqual(['answer', 1000, 4]);
  expect(steps[1].progress).toEqual(Array.from({ length: 20 }, (_, index) => String(index + 30)));
});

test('sends only the steps that have changed', async () => {
  const { opened, open } = gate();
  const { ask, until } = await inspect(shop([calls('wait'), 'Done.'], { more: [tool('wait', () => opened)] }));
  const id = await ask('send', { threadId: 't', text: 'Go' });
  await until(id, ({ steps }) => steps.length === 2);
  const { version } = await ask('changes', { since: -1 });
  open();
  await until(id);
  expect((await ask('changes', { since: version })).runs[0].steps.map(({ index }) => index)).toEqual([1, 2]);
});

test('refuses a ninth run until one is stopped', async () => {
  const { ask, until } = await inspect(shop([], { more: [tool('hang', never)] }));
  const [runId] = await Promise.all(Array.from({ length: 8 }, () => ask('call', hang)));
  await expect(ask('call', hang)).rejects.toMatchObject({ status: 429 });
  await ask('stop', { runId });
  expect(await until(runId)).toMatchObject({ status: 'cancelled', steps: [{ status: 'cancelled' }] });
  await expect(ask('call', hang)).resolves.toEqual(expect.any(String));
});

test('aborts its runs when it closes, and leaves their threads usable', async () => {
  const { opened, open } = gate();
  const app = shop([calls('hang')], { more: [tool('hang', (_args, { signal }) => (open(signal), never()))] });
  const { ask, close } = await inspect(app);
  await ask('send', { threadId: 't', text: 'Go' });
  const signal = await opened;
  await close();
  expect(signal).toMatchObject({ aborted: true });
  expect((await app.agent.threads.read('t'))!.status).toBe('cancelled');
});
