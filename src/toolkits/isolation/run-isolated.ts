import { spawn } from 'node:child_process';
import { availableParallelism } from 'node:os';
import { ToolException, UsageError } from '../../index';
import { Slots } from '../slots';
import { childSource } from './child';
import type { ChildReply, ChildRequest, Job, Preparation } from './child';

/** The child keeps its own time, from when it is prepared. This covers one that never gets so far. */
const START_ALLOWANCE_MS = 30_000;

const children = new Slots(Math.min(Math.max(availableParallelism(), 4), 8));

export interface IsolatedCall<Input> extends ChildRequest {
  /** Starts the error messages: "The query". */
  subject: string;
  input: Input;
  prepare?: Preparation<Input>;
  signal: AbortSignal | undefined;
}

/**
 * Runs a job in a process of its own, which is gone when this settles. A worker thread would not do: it cannot be
 * stopped inside a native call, and a crash or a huge allocation in it takes the application along.
 */
export async function runIsolated<Input, Output>(job: Job<Input, Output>, call: IsolatedCall<Input>): Promise<Output> {
  const { subject, prepare, signal, ...request } = call;
  const reply = await children.run(signal, () => ask(childSource(job, prepare), request, signal));
  signal?.throwIfAborted();
  if (!reply) throw new ToolException(`${subject} crashed, most likely because it needed too much memory.`);
  if ('output' in reply) return reply.output as Output;
  if ('error' in reply) throw new ToolException(reply.error);
  if ('loadError' in reply) throw new UsageError(`A package of toolwright/toolkits did not load. ${reply.loadError}`);
  const limit = reply.passed === 'time' ? `${request.timeoutMs} ms` : `${request.memoryMb} MB`;
  throw new ToolException(`${subject} was stopped at its ${reply.passed} limit of ${limit}.`);
}

function ask(source: string, request: ChildRequest, signal: AbortSignal | undefined): Promise<ChildReply | undefined> {
  return new Promise((resolve, reject) => {
    const child = spawn(process.execPath, ['--disallow-code-generation-from-strings', '--eval', source], {
      // The application's environment holds its secrets, and NODE_OPTIONS that would load its agents and loaders.
      env: { TZ: 'UTC', LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH, ELECTRON_RUN_AS_NODE: '1' },
      stdio: ['pipe', 'pipe', 'ignore'],
      killSignal: 'SIGKILL',
      windowsHide: true,
      signal,
    });
    const timer = setTimeout(() => child.kill('SIGKILL'), request.timeoutMs + START_ALLOWANCE_MS);
    let output = '';
    child.on('error', (cause) => {
      if (!signal?.aborted) reject(new ToolException('The tool could not start. Try again later.', { cause }));
    });
    child.on('close', () => {
      clearTimeout(timer);
      resolve(lastReply(output));
    });
    // The pipes are missing when the process is out of file descriptors.
    child.stdout?.setEncoding('utf8').on('data', (chunk) => (output += chunk));
    child.stdin?.on('error', () => {}).end(JSON.stringify(request));
  });
}

function lastReply(output: string): ChildReply | undefined {
  try {
    return JSON.parse(output.trimEnd().split('\n').at(-1)!);
  } catch {
    return undefined;
  }
}
