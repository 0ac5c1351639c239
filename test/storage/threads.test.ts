import { LeaseLostError, StorageError } from 'toolwright';
import type { ThreadRef, Threads, ThreadStatus } from '../../src/runtime/threads';
import { awkwardStrings } from './support/awkward-strings';
import { onEachBackEnd, onEachDatabase } from './support/back-ends';
import { clockPasses, track, until } from './support/waiting';

const thread = { scope: ['acme'], id: 'chat' };
const records = (...keys: string[]) => keys.map((key) => ({ key }));

async function write(threads: Threads, ref: ThreadRef, key: string, status: ThreadStatus = 'finished') {
  const lease = await threads.acquire(ref);
  await lease.append([{ key }], status);
  await lease.release();
}

onEachBackEnd('Threads', (open) => {
  it('append in order of the calls, count the records, and read from any position', async () => {
    const { threads } = await open();
    expect(await threads.read(thread)).toEqual([]);
    const lease = await threads.acquire(thread);
    const batches = [records('c', 'b'), records('a'), [], records('d')];
    expect(await Promise.all(batches.map((batch) => lease.append(batch, 'running')))).toEqual([2, 3, 3, 4]);
    expect(await threads.read(thread)).toEqual(batches.flat());
    expect(await threads.read(thread, 2)).toEqual(records('a', 'd'));
    expect(await threads.read(thread, 9)).toEqual([]);
  });

  it('write nothing when a key is taken or a record is not JSON', async () => {
    const { threads } = await open();
    const lease = await threads.acquire(thread);
    await lease.append(records('a'), 'running');
    expect(await lease.append(records('b', 'a'), 'finished')).toBeUndefined();
    expect(await lease.append(records('b', 'b'), 'finished')).toBeUndefined();
    await expect(lease.append([{ key: 'b' }, { key: 'c', at: NaN } as any], 'failed')).rejects.toThrow(StorageError);
    expect(await threads.list()).toMatchObject([{ status: 'running' }]);
    expect(await lease.append(records('b'), 'running')).toBe(2);
  });

  it('keep any string apart, and the bytes of a record', async () => {
    const { threads } = await open();
    const all = awkwardStrings.map((text) => ({ z: text, key: text, [`in ${text}`]: { b: 1e21, a: [text] } }));
    await (await threads.acquire(thread)).append(all, 'running');
    expect(JSON.stringify(await threads.read(thread))).toBe(JSON.stringify(all));
    for (const text of awkwardStrings) await write(threads, { scope: [text], id: text }, text);
    for (const text of awkwardStrings) {
      expect(await threads.read({ scope: [text], id: text })).toEqual(records(text));
      expect(await threads.list({ scope: [text] })).toMatchObject([{ scope: [text], id: text }]);
    }
  });

  it('list the latest first, by exact scope and by status', async () => {
    const { threads } = await open();
    await write(threads, { scope: ['acme'], id: 'a' }, 'first');
    await write(threads, { scope: ['acme', 'ada'], id: 'b' }, 'first', 'approval');
    await write(threads, { scope: [], id: 'c' }, 'first');
    await write(threads, { scope: ['acme'], id: 'd' }, 'first');
    await clockPasses(1);
    await write(threads, { scope: ['acme'], id: 'a' }, 'second', 'approval');
    await threads.acquire({ scope: ['acme'], id: 'no record' });
    const ids = async (options?: object) => (await threads.list(options)).map(({ id }) => id).join('');
    expect(await ids()).toBe('adcb');
    expect(await ids({ offset: 1, limit: 2 })).toBe('dc');
    expect(await ids({ scope: ['acme'] })).toBe('ad');
    expect(await ids({ scope: [] })).toBe('c');
    expect(await ids({ status: 'approval' })).toBe('ab');
    expect(await ids({ status: 'approval', scope: ['acme'] })).toBe('a');
    await expect(ids({ status: 'waiting' })).rejects.toThrow('status must be one of');
    const [latest, earlier] = await threads.list();
    expect(latest.createdAt.getTime()).toBeLessThan(latest.updatedAt.getTime());
    expect(earlier.createdAt).toEqual(earlier.updatedAt);
  });

  it('keep their first default title, and the labels that they are given', async () => {
    const { threads } = await open();
    const lease = await threads.acquire(thread);
    expect([await threads.describe(thread), await threads.update(thread, { title: 'Early' })]).toEqual([null, false]);
    await lease.append(records('a'), 'running', 'First\0');
    await lease.append(records('b'), 'external', 'Second');
    const before = await threads.describe(thread);
    expect(before).toMatchObject({ ...thread, status: 'external', title: 'First\0', isHeld: true });
    await lease.release();
    expect(await threads.update(thread, { metadata: { pinned: true, by: '\ud800' } })).toBe(true);
    await threads.update(thread, { title: '' });
    const { isHeld, ...summary } = (await threads.describe(thread))!;
    expect({ ...summary, isHeld }).toEqual({
      ...before,
      isHeld: false,
      title: '',
      metadata: { pinned: true, by: '\ud800' },
    });
    expect(await threads.list({ status: 'external' })).toEqual([summary]);
    await expect(threads.update(thread, { titel: 'x' } as any)).rejects.toThrow('there is no option "titel"');
    await expect(threads.update(thread, { title: 'x'.repeat(1001) })).rejects.toThrow('at most 1,000');
    await expect(threads.update(thread, { metadata: { at: new Date() } })).rejects.toThrow('Only JSON');
    await expect(threads.update(thread, { metadata: { a: 'x'.repeat(70_000) } })).rejects.toThrow('64 KiB');
  });

  it('take the lease from the holder of a deleted thread, and start afresh', async () => {
    const { threads } = await open();
    await write(threads, { scope: ['other'], id: thread.id }, 'kept');
    const lease = await threads.acquire(thread);
    await lease.append(records('a'), 'running');
    expect([await threads.delete(thread), await threads.delete(thread)]).toEqual([true, false]);
    expect(lease.lost.reason).toBeInstanceOf(LeaseLostError);
    await expect(lease.confirm()).rejects.toThrow(LeaseLostError);
    await write(threads, thread, 'a');
    await expect(lease.append(records('b'), 'running')).rejects.toThrow(LeaseLostError);
    expect(await threads.read(thread)).toEqual(records('a'));
    expect(await threads.list()).toHaveLength(2);
  });

  it('give turns in order of arrival', async () => {
    const { threads } = await open();
    const keys = Array.from({ length: 30 }, (_, index) => `k${index}`);
    await Promise.all(keys.map((key) => write(threads, thread, key)));
    expect(await threads.read(thread)).toEqual(records(...keys));
  });

  it('end a wait with the reason of its signal, and serve those behind it', async () => {
    const { threads } = await open();
    const holder = await threads.acquire(thread);
    const controller = new AbortController();
    const aborted = threads.acquire(thread, { signal: controller.signal });
    const behind = track(threads.acquire(thread));
    controller.abort('enough');
    await expect(aborted).rejects.toBe('enough');
    await expect(threads.acquire(thread, { signal: controller.signal })).rejects.toBe('enough');
    await holder.append(records('a'), 'running');
    expect(behind.isSettled).toBe(false);
    await holder.release();
    expect((await behind).token).not.toBe(holder.token);
    await expect(holder.append(records('late'), 'running')).rejects.toThrow(LeaseLostError);
  });

  it('stay free when a wait is aborted in the moment of its turn', async () => {
    const { threads } = await open({ leaseMs: 600_000 });
    for (let ticks = 0; ticks < 20; ticks++) {
      const controller = new AbortController();
      const acquiring = threads.acquire(thread, { signal: controller.signal });
      for (let tick = 0; tick < ticks; tick++) await null;
      controller.abort();
      await acquiring.then((lease) => lease.release()).catch(() => {});
      await write(threads, thread, `k${ticks}`);
    }
    expect(await threads.read(thread)).toHaveLength(20);
  });

  it('let an owner join its lease ahead of those who wait', async () => {
    const { threads } = await open();
    const [first, second] = await Promise.all([1, 2].map(() => threads.acquire(thread, { owner: 'run\0' })));
    const stranger = track(threads.acquire(thread, { owner: 'another run' }));
    first.leave();
    const third = await threads.acquire(thread, { owner: 'run\0' });
    expect([second.token, third.token]).toEqual([first.token, first.token]);
    for (const key of 'abc') await third.append(records(key), 'running');
    expect(stranger.isSettled).toBe(false);
    await third.release();
    expect((await stranger).token).not.toBe(first.token);
    await expect(second.append(records('late'), 'running')).rejects.toThrow(LeaseLostError);
  });

  it('honour a lease that ran out until somebody takes it', async () => {
    const { threads } = await open({ leaseMs: 100 });
    const stalled = await threads.acquire(thread);
    stalled.leave();
    await clockPasses(100);
    await stalled.confirm();
    expect(await stalled.append(records('a'), 'running')).toBe(1);
    const next = await threads.acquire(thread);
    await expect(stalled.confirm()).rejects.toThrow(LeaseLostError);
    await stalled.release();
    expect(await next.append(records('b'), 'running')).toBe(2);
  });
});

onEachDatabase('Threads that several connections share', (create) => {
  it('stay with a holder that outlasts its lease time', async () => {
    const database = await create();
    const holder = await (await database.open({ leaseMs: 1000 })).threads.acquire(thread);
    const leaseEnd = async () => (await database.sql('SELECT lease_until FROM toolwright_threads'))[0].lease_until;
    const firstEnd = await leaseEnd();
    const waiter = track((await database.open()).threads.acquire(thread));
    await until(async () => (await leaseEnd()) > firstEnd + 1000);
    expect(waiter.isSettled).toBe(false);
    await holder.release();
    await waiter;
  });

  it('tell a holder that the thread was deleted elsewhere', async () => {
    const database = await create();
    const holder = await (await database.open({ leaseMs: 200 })).threads.acquire(thread);
    await (await database.open()).threads.delete(thread);
    await until(() => holder.lost.aborted);
    expect(holder.lost.reason).toBeInstanceOf(LeaseLostError);
  });

  it('go to the one that waited, although the holder has more runs in line', async () => {
    const database = await create();
    const [busy, other] = [(await database.open()).threads, (await database.open()).threads];
    const holder = await busy.acquire(thread);
    const writes = [...'abcde'].map((key) => write(busy, thread, key)).concat(write(other, thread, 'other'));
    await until(async () => (await database.sql('SELECT next_token FROM toolwright_threads'))[0].next_token);
    await holder.release();
    await Promise.all(writes);
    expect(await busy.read(thread)).toEqual(records('other', ...'abcde'));
  });

  it('have no gaps while the holders of one lease append at once', async () => {
    const database = await create();
    const all = await Promise.all([1, 2, 3, 4].map(async () => (await database.open()).threads));
    const leases = await Promise.all(all.map((threads) => threads.acquire(thread, { owner: 'run' })));
    const lengths = new Map<string, number | undefined>();
    const seen: { key: string }[] = [];
    const writers = leases.map(async (lease, writer) => {
      for (let index = 0; index < 25; index++) {
        const key = `${writer}.${index}`;
        lengths.set(key, await lease.append(records(key), 'running'));
        await lease.append(records(`contested ${index}`), 'running');
        if (writer === 0) seen.push(...(await all[0].read(thread, seen.length)));
      }
    });
    await Promise.all(writers);
    const stored = await all[0].read(thread);
    expect(stored).toHaveLength(125);
    expect(seen).toEqual(stored.slice(0, seen.length));
    for (const [key, length] of lengths) expect(stored[length! - 1]).toEqual({ key });
  });

  it('leave no row for a thread that never got a record, or was deleted', async () => {
    const database = await create();
    const { threads } = await database.open();
    const holder = await threads.acquire(thread);
    const waiter = (await database.open()).threads.acquire(thread, { signal: AbortSignal.timeout(50) });
    await expect(waiter).rejects.toMatchObject({ name: 'TimeoutError' });
    await holder.release();
    await write(threads, { scope: [], id: 'deleted' }, 'a');
    await threads.delete({ scope: [], id: 'deleted' });
    await until(async () => (await database.sql('SELECT 1 FROM toolwright_threads')).length === 0);
    expect(await database.sql('SELECT 1 FROM toolwright_records')).toEqual([]);
  });

  it('confirm a fresh lease without the database', async () => {
    const database = await create();
    const lease = await (await database.open({ leaseMs: 600_000 })).threads.acquire(thread);
    await database.sql('ALTER TABLE toolwright_threads RENAME TO elsewhere');
    await lease.confirm();
    await expect(lease.append(records('a'), 'running')).rejects.toThrow(`${database.kind} failed`);
  });

  it('are released by close, which also ends waits and refuses later calls', async () => {
    const database = await create();
    const { store, threads, close } = await database.open({ leaseMs: 600_000 });
    const lease = await threads.acquire(thread);
    const waiting = expect(threads.acquire(thread)).rejects.toThrow('The storage is closed.');
    await Promise.all([
      store.put([], 'under way', 1),
      lease.append(records('a'), 'running'),
      close(),
      close({ timeoutMs: 0 }),
    ]);
    await waiting;
    await expect(lease.confirm()).rejects.toThrow(LeaseLostError);
    await expect(store.get([], 'key')).rejects.toThrow('The storage is closed.');
    const reopened = await database.open();
    await write(reopened.threads, thread, 'b');
    expect(await reopened.threads.read(thread)).toEqual(records('a', 'b'));
    expect(await reopened.store.get([], 'under way')).not.toBeNull();
  });
});
