import { availableParallelism } from 'node:os';
import { onAbort } from '../async/abort';
import { KeyedSemaphore } from '../async/keyed-semaphore';
import { ToolException, UsageError } from '../errors';
import { childSource } from './child';
import type { ChildReply, ChildRequest, Job, Preparation } from './child';
import { IdleWorkers } from './idle-workers';
import { inTurn } from './in-turn';
import { Worker } from './worker';

/** The child keeps its own time, from when it is prepared. This covers one that never gets so far. */
const START_ALLOWANCE_MS = 30_000;
const AT_ONCE = Math.min(Math.max(availableParallelism(), 4), 8);

const line = new KeyedSemaphore(AT_ONCE);
const idle = new IdleWorkers(AT_ONCE);

interface IsolatedCall<Input> extends ChildRequest {
  /** Starts the error messages: "The query". */
  subject: string;
  input: Input;
  /** A `.wasm` file arrives as its bytes. */
  packagePaths: string[];
  prepare?: Preparation;
  /** The job leaves nothing behind, or says so with `retire`. Its process is then kept for the next one. */
  keepWarm?: boolean;
  /** Answers the job's questions. A rejection ends the job. It must settle once the signal has fired. */
  answer?(question: never): Promise<NonNullable<unknown>>;
  signal: AbortSignal | undefined;
}

/**
 * Runs a job in a child process, which serves no other job meanwhile. A worker thread would not do: it cannot be
 * stopped inside a native call, and a crash or a huge allocation in it takes the application along.
 */
export function runIsolated<Input, Output>(job: Job<Input, Output>, call: IsolatedCall<Input>): Promise<Output> {
  const run = (): Promise<Output> => runOnWorker(childSource(job, call.prepare, call.packagePaths), call);
  // A job that asks may be waiting for another job, so it takes no place in their line. Its caller limits it.
  return call.answer ? run() : inTurn(line, call, run);
}

async function runOnWorker<Output>(source: string, call: IsolatedCall<unknown>): Promise<Output> {
  const { subject, input, timeoutMs, memoryMb, signal } = call;
  const patienceMs = timeoutMs + START_ALLOWANCE_MS;
  const warm = idle.take(source);
  const worker = warm ?? new Worker(source);
  const stopListening = signal && onAbort(signal, () => void worker.kill());
  let reply: ChildReply | undefined;
  let hasAsked = false;
  try {
    reply = await worker.exchange({ input, timeoutMs, memoryMb }, patienceMs);
    while (reply && 'question' in reply) {
      hasAsked = true;
      const answer = await call.answer!(reply.question as never).catch(async (error: unknown) => {
        // A job that is let go ends by itself, which saves its process.
        reply = await worker.exchange({}, patienceMs);
        throw error;
      });
      reply = await worker.exchange({ answer }, patienceMs);
    }
  } finally {
    stopListening?.();
    if (call.keepWarm && reply && 'isSpent' in reply && !reply.isSpent && !signal?.aborted) idle.keep(worker);
    else await worker.kill();
  }

  signal?.throwIfAborted();
  if (reply && 'output' in reply) return reply.output as Output;
  if (reply && 'error' in reply) throw new ToolException(reply.error);
  if (reply && 'loadError' in reply) throw new UsageError(`A package of the sandbox did not load. ${reply.loadError}`);
  const { passed, startError } = await worker.ended;
  if (startError) throw new ToolException('The tool could not start. Try again later.', { cause: startError });
  if (passed) {
    const limit = passed === 'time' ? `${timeoutMs} ms` : `${memoryMb} MB`;
    throw new ToolException(`${subject} was stopped at its ${passed} limit of ${limit}.`);
  }
  // Something outside may have killed it while it was idle.
  if (warm && !hasAsked) return runOnWorker(source, call);
  throw new ToolException(`${subject} crashed, most likely because it needed too much memory.`);
}
