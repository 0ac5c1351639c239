import { InMemoryThreads, LeaseLostError } from 'toolwright';

/** Threads whose every append goes through `append(write, records)`. */
export function threadsWith(append, threads = new InMemoryThreads()) {
  const acquire = async (...args: [any]) => {
    const lease = await threads.acquire(...args);
    const write = lease.append.bind(lease);
    lease.append = (records, ...rest) => append(() => write(records, ...rest), records, lease);
    return lease;
  };
  return new Proxy(threads, { get: (_, key) => (key === 'acquire' ? acquire : threads[key]?.bind?.(threads)) });
}

/** As if the process died at its write number `at`, before or after that reached the database. */
export function dyingAt(at: number, { isWritten }: { isWritten: boolean }) {
  const dead = new WeakSet();
  const writes = { count: 0 };
  const threads = threadsWith(async (write, _records, lease) => {
    if (!dead.has(lease) && writes.count++ !== at) return write();
    if (!dead.has(lease) && isWritten) await write();
    dead.add(lease);
    throw new LeaseLostError('The process died.');
  });
  return { threads, writes };
}
