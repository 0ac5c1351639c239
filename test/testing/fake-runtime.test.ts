import { fakeRuntime } from 'toolwright/testing';

test('collects progress, and keeps what is stored apart from other runtimes', async () => {
  const runtime = fakeRuntime();
  const { streamWriter, store } = runtime;
  streamWriter('half');
  streamWriter({ done: true });
  await store.put(['notes'], 'a', { text: 'Buy milk' });
  expect(runtime.progress).toEqual(['half', { done: true }]);
  expect(await store.search(['notes'], { query: 'milk' })).toMatchObject([{ key: 'a' }]);
  expect(await fakeRuntime().store.get(['notes'], 'a')).toBeNull();
});

test('is as read-only as a real runtime, and leaves the given objects as they are', () => {
  const context = { roles: ['reader'] };
  const runtime = fakeRuntime({ context, state: { cart: ['tea'] } });
  expect(() => runtime.context.roles.push('admin')).toThrow('not extensible');
  expect(() => runtime.state.cart.push('milk')).toThrow('not extensible');
  expect(runtime.state).toEqual({ cart: ['tea'], messages: [] });
  expect(Object.isFrozen(context.roles)).toBe(false);
});

test('takes a signal, ids and a part of the config', () => {
  const runtime = fakeRuntime({ signal: AbortSignal.abort(), toolCallId: 'c7', config: { threadId: 't1' } });
  expect(runtime).toMatchObject({ toolCallId: 'c7', config: { threadId: 't1', tags: [] } });
  expect([runtime.signal.aborted, fakeRuntime().signal.aborted]).toEqual([true, false]);
});
