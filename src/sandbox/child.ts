/* istanbul ignore file -- these functions are sent to the child as source text, where no counters exist */

/**
 * Work for a child process. It travels as source text, so it may use nothing from outside its own body: its packages
 * arrive as arguments, and then a `Host`. Input and output are JSON. The message of what it throws goes to the model.
 */
export type Job<Input, Output> = (input: Input, ...packages: never[]) => Output | Promise<Output>;

/** Turns the packages into the job's argument, once for each process and before the clock starts. */
export type Preparation = (...packages: never[]) => unknown;

/** What a job can ask of the process that runs it. */
export interface Host {
  /** Puts a question to the application. The job's clock stands still until the answer. Rejects if there is none. */
  ask<Answer>(question: unknown): Promise<Answer>;
  /** Says that this job may have left a trace, so the process must not serve another. */
  retire(): void;
}

export interface ChildRequest {
  input: unknown;
  timeoutMs: number;
  memoryMb: number;
}

export type ChildReply =
  | { question: unknown }
  | { output: unknown; isSpent: boolean }
  | { error: string; isSpent: boolean }
  | { loadError: string };

/** The program of a child: for each `ChildRequest` it sends its questions, and then how the job ended. */
export function childSource(job: Job<never, unknown>, prepare: Preparation | undefined, paths: string[]): string {
  const packages = paths.map(
    (path) => `${path.endsWith('.wasm') ? "require('node:fs').readFileSync" : 'require'}(${JSON.stringify(path)})`,
  );
  // esbuild wraps named functions in calls to `__name`.
  return `var __name = (value) => value; (${main})(${job}, ${prepare}, () => [${packages}], ${watch});`;
}

async function main(
  job: Job<unknown, unknown>,
  prepare: Preparation | undefined,
  load: () => never[],
  watchdog: typeof watch,
): Promise<void> {
  const MAX_GROWTH = 64 * 2 ** 20;
  const { Worker } = require('node:worker_threads') as typeof import('node:worker_threads');
  const { on, once } = require('node:events') as typeof import('node:events');
  const messages = on(process, 'message');
  const receive = async (): Promise<never> => (await messages.next()).value[0] as never;
  const send = (reply: ChildReply): unknown => process.send!(reply);
  const parent = process.ppid;
  process.on('disconnect', () => process.exit());

  let packages: never[];
  try {
    packages = load();
    if (prepare) packages = [(await prepare(...packages)) as never];
  } catch (error) {
    return void send({ loadError: String(error) });
  }
  const limits = new BigInt64Array(new SharedArrayBuffer(16));
  await once(new Worker(`(${watchdog})(${parent})`, { eval: true, workerData: limits }), 'online');
  const firstSize = process.memoryUsage.rss();

  let nanosecondsLeft: bigint;
  let isSpent = false;
  function startClock(): void {
    Atomics.store(limits, 0, process.hrtime.bigint() + nanosecondsLeft);
    Atomics.notify(limits, 0);
  }
  function stopClock(): void {
    const deadline = Atomics.exchange(limits, 0, 0n);
    // The watchdog has given its verdict. A reply now would let the kill hit the next job.
    if (deadline < 0n) Atomics.wait(limits, 0, 0n);
    nanosecondsLeft = deadline - process.hrtime.bigint();
  }
  const host: Host = {
    retire: () => (isSpent = true),
    async ask(question) {
      stopClock();
      send({ question });
      const message: { answer?: never } = await receive();
      startClock();
      return message.answer ?? Promise.reject(new Error('There is no answer.'));
    },
  };

  for (;;) {
    const { input, timeoutMs, memoryMb }: ChildRequest = await receive();
    Atomics.store(limits, 1, BigInt(process.memoryUsage.rss() + memoryMb * 2 ** 20));
    nanosecondsLeft = BigInt(Math.ceil(timeoutMs * 1e6));
    startClock();
    let ending;
    try {
      ending = { output: (await job(input, ...packages, host as never)) ?? null };
    } catch (error) {
      ending = { error: String((error as Error).message).slice(0, 10_000) };
    }
    stopClock();
    send({ ...ending, isSpent: isSpent || process.memoryUsage.rss() > firstSize + MAX_GROWTH });
  }
}

/**
 * Runs on a thread of its own, so it can end a job that is stuck in native code, even after the parent has died.
 * It measures resident memory, since WebAssembly, typed arrays and SQLite allocate outside the heap.
 * `limits` holds the deadline, which is 0 while no clock runs, and the most bytes.
 */
function watch(parent: number): void {
  const limits: BigInt64Array = require('node:worker_threads').workerData;
  const nap = new Int32Array(new SharedArrayBuffer(4));
  for (;;) {
    Atomics.wait(limits, 0, 0n);
    Atomics.wait(nap, 0, 0, 10);
    const deadline = Atomics.load(limits, 0);
    const isTooLarge = process.memoryUsage.rss() > Atomics.load(limits, 1);
    if (deadline === 0n || (!isTooLarge && process.hrtime.bigint() < deadline && process.ppid === parent)) continue;
    if (Atomics.compareExchange(limits, 0, deadline, -1n) !== deadline) continue;
    try {
      require('node:fs').writeSync(1, `\npassed ${isTooLarge ? 'memory' : 'time'}`);
    } finally {
      process.kill(process.pid, 'SIGKILL');
    }
  }
}
