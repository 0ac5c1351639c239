/* istanbul ignore file -- these functions are sent to the child as source text, where no counters exist */

/**
 * Work for a child process. It travels as source text, so it may use nothing from outside its own body: its packages
 * arrive as arguments. Input and output are JSON. The message of what it throws goes to the model.
 */
export type Job<Input, Output> = (input: Input, ...packages: never[]) => Output | Promise<Output>;

/** Turns the packages into the job's argument before the clock starts, so that a busy machine costs the job no time. */
export type Preparation<Input> = Job<Input, unknown>;

export interface ChildRequest {
  input: unknown;
  packagePaths: string[];
  timeoutMs: number;
  memoryMb: number;
}

export type ChildReply =
  { output: unknown } | { error: string } | { loadError: string } | { passed: 'time' | 'memory' };

/** The program of a child: it reads a `ChildRequest` from its input, and writes a `ChildReply` as one line. */
export function childSource(job: Job<never, unknown>, prepare: Preparation<never> | undefined): string {
  // esbuild wraps named functions in calls to `__name`.
  return `var __name = (value) => value; (${main})(${job}, ${prepare}, ${watch});`;
}

async function main(
  job: Job<unknown, unknown>,
  prepare: Preparation<unknown> | undefined,
  watchdog: typeof watch,
): Promise<void> {
  const { Worker } = require('node:worker_threads') as typeof import('node:worker_threads');
  const reply = (value: ChildReply): unknown =>
    process.stdout.write(`${JSON.stringify(value)}\n`, () => process.exit());
  const parent = process.ppid;
  const { input, packagePaths, ...limits }: ChildRequest = await require('node:stream/consumers').json(process.stdin);

  let packages: never[];
  try {
    packages = packagePaths.map((path) => require(path) as never);
    if (prepare) packages = [(await prepare(input, ...packages)) as never];
  } catch (error) {
    return void reply({ loadError: String(error) });
  }
  const thread = new Worker(`(${watchdog})(${JSON.stringify(limits)}, ${parent})`, { eval: true });
  await new Promise((resolve) => thread.once('online', resolve));
  try {
    reply({ output: await job(input, ...packages) });
  } catch (error) {
    reply({ error: String((error as Error).message).slice(0, 10_000) });
  }
}

/**
 * Runs on a thread of its own, so it can end a job that is stuck in native code, even after the parent has died.
 * It measures resident memory, since WebAssembly, typed arrays and SQLite allocate outside the heap.
 */
function watch({ timeoutMs, memoryMb }: Pick<ChildRequest, 'timeoutMs' | 'memoryMb'>, parent: number): void {
  const deadline = performance.now() + timeoutMs;
  const maxBytes = process.memoryUsage.rss() + memoryMb * 2 ** 20;
  setInterval(() => {
    const isTooLarge = process.memoryUsage.rss() > maxBytes;
    if (!isTooLarge && performance.now() < deadline && process.ppid === parent) return;
    try {
      require('node:fs').writeSync(1, `\n{"passed":"${isTooLarge ? 'memory' : 'time'}"}\n`);
    } finally {
      process.kill(process.pid, 'SIGKILL');
    }
  }, 10);
}
