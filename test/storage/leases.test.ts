import { InMemoryThreads, LeaseLostError, ThreadBusyError } from 'toolwright';
import { afterTest, onEachBackEnd, onEachDatabase } from './support/back-ends';
import { track, until } from './support/waiting';

const thread = { scope: ['acme'], id: 'chat' };
const never = new AbortController().signal;

onEachBackEnd('Cancelling', (open) => {
  it('tells the holder, lets it append, waits for its release, and spares the next', async () => {
    const { threads } = await open();
    expect(await threads.cancel(thread)).toBe(false);
    const lease = await threads.acquire(thread);
    const next = threads.acquire(thread);
    const cancelling = track(threads.cancel(thread));
    await until(() => lease.cancelled.aborted);
    expect(lease.cancelled.reason).toMatchObject({ name: 'AbortError' });
    expect(await lease.append([{ key: 'stop' }], 'cancelled')).toBe(1);
    expect(cancelling.isSettled).toBe(false);
    await lease.release();
    expect(await cancelling).toBe(true);
    await (await next).append([{ key: 'next' }], 'running');
    expect((await next).cancelled.aborted).toBe(false);
  });

  it('does not wait for a holder that has stalled, which learns of it before it can go on', async () => {
    const { threads } = await open({ leaseMs: 100 });
    const holders = await Promise.all([1, 2].map(() => threads.acquire(thread, { owner: 'run' })));
    await holders[0].append([{ key: 'a' }], 'running');
    for (const holder of holders) holder.leave();
    await until(async () => !(await threads.describe(thread))!.isHeld);
    expect(await threads.cancel(thread)).toBe(false);
    await holders[0].append([{ key: 'b' }], 'running');
    await holders[1].confirm();
    const joined = await threads.acquire(thread, { owner: 'run' });
    expect([...holders, joined].map(({ cancelled }) => cancelled.aborted)).toEqual([true, true, true]);
  });
});

describe('A busy thread', () => {
  it('refuses a run that finds 100 waiting, and has room again when one leaves', async () => {
    const threads = new InMemoryThreads();
    const holder = await threads.acquire(thread);
    const waiting = Array.from({ length: 100 }, () => threads.acquire(thread));
    await expect(threads.acquire(thread)).rejects.toThrow(ThreadBusyError);
    await (await threads.acquire({ ...thread, id: 'other' })).release();
    await holder.release();
    await waiting[0];
    for (const lease of [...waiting, threads.acquire(thread)]) await (await lease).release();
  });

  it('ends a wait after 5 minutes', async () => {
    jest.useFakeTimers();
    afterTest(jest.useRealTimers);
    const threads = new InMemoryThreads();
    await threads.acquire(thread);
    const waiting = track(threads.acquire(thread));
    await jest.advanceTimersByTimeAsync(299_000);
    expect(waiting.isSettled).toBe(false);
    await jest.advanceTimersByTimeAsync(1000);
    await expect(waiting).rejects.toThrow(ThreadBusyError);
  });
});

onEachDatabase('Leases', (create) => {
  it('are cancelled from another connection, long before their next renewal', async () => {
    const database = await create();
    const { threads } = await database.open({ leaseMs: 600_000 });
    const [lease, other] = [await threads.acquire(thread), await threads.acquire({ scope: [], id: 'chat' })];
    const cancelling = (await database.open()).threads.cancel(thread);
    await until(() => lease.cancelled.aborted);
    await lease.release();
    expect([await cancelling, other.cancelled.aborted]).toEqual([true, false]);
  });

  it('keep close waiting, while their holders can still use the storage and new runs are refused', async () => {
    const { store, threads, close } = await (await create()).open();
    const lease = await threads.acquire(thread);
    const waiting = track(threads.acquire(thread));
    expect(lease.isClosing).toBe(false);
    const closing = track(close('SIGTERM' as any));
    expect(lease.isClosing).toBe(true);
    await expect(waiting).rejects.toThrow('The storage is closed.');
    await expect(threads.acquire({ scope: [], id: 'new' })).rejects.toThrow('The storage is closed.');
    const lock = await store.locks!.acquire('key', never);
    await lease.append([{ key: 'a' }], 'running');
    await lease.release();
    await store.put([], 'key', 1);
    expect(await threads.read(thread)).toEqual([{ key: 'a' }]);
    expect(closing.isSettled).toBe(false);
    await lock.release();
    await closing;
    await expect(store.locks!.acquire('key', never)).rejects.toThrow('The storage is closed.');
  });

  it('on keys exclude other connections, and leave no row', async () => {
    const database = await create();
    const [one, other] = [await database.open(), await database.open()];
    const held = await one.threads.locks!.acquire('a\0', never);
    const waiting = track(other.store.locks!.acquire('a\0', never));
    await (await other.store.locks!.acquire('a', never)).release();
    await until(async () => (await database.sql('SELECT next_token FROM toolwright_threads'))[0].next_token);
    expect([waiting.isSettled, await one.threads.list()]).toEqual([false, []]);
    await held.release();
    await (await waiting).release();
    expect(await database.sql('SELECT 1 FROM toolwright_threads')).toEqual([]);
  });

  it('on keys are lost once they could not be renewed in time, unlike those on threads', async () => {
    const database = await create();
    const { threads } = await database.open({ leaseMs: 200 });
    const [lease, lock] = [await threads.acquire(thread), await threads.locks!.acquire('key', never)];
    await database.sql('ALTER TABLE toolwright_threads RENAME TO elsewhere');
    await until(() => lock.lost.aborted);
    await expect(lock.confirm()).rejects.toThrow(LeaseLostError);
    expect(lease.lost.aborted).toBe(false);
  });
});
