/* istanbul ignore file -- a job, sent to a child process as source text */
import type { QuickJSContext, QuickJSHandle, QuickJSSyncVariant } from 'quickjs-emscripten-core';

declare const WebAssembly: { Memory: new (pages: { initial: number; maximum: number }) => never };

interface Script {
  code: string;
  consoleSource: string;
  memoryMb: number;
  maxOutputChars: number;
}

/** Starts an engine that has nothing of the host. */
export async function prepareEngine(
  { memoryMb }: Script,
  quickjs: typeof import('quickjs-emscripten-core'),
  build: { default: QuickJSSyncVariant },
): Promise<QuickJSContext> {
  const PAGES_PER_MB = 16;
  // QuickJS's own memory limit depends on its own counting. The size of the WebAssembly memory cannot be passed.
  const wasmMemory = new WebAssembly.Memory({ initial: 16 * PAGES_PER_MB, maximum: memoryMb * PAGES_PER_MB });
  const engine = await quickjs.newQuickJSWASMModuleFromVariant(quickjs.newVariant(build.default, { wasmMemory }));
  return engine.newRuntime({ maxStackSizeBytes: 256 * 1024 }).newContext();
}

/** Gives what the script logs and its last value. No handle is disposed of, since the process ends with the job. */
export function runScript({ code, consoleSource, memoryMb, maxOutputChars }: Script, context: QuickJSContext): string {
  const ALLOW_TOP_LEVEL_AWAIT = 1 << 7;

  let output = '';
  const write = context.newFunction('write', (line) => {
    if (output.length <= maxOutputChars + 1) output += `${JSON.parse(context.getString(line))}\n`;
  });
  const install = context.evalCode(`var __name = (value) => value; (${consoleSource})`, 'console.js').unwrap();
  const log = context.callFunction(install, context.undefined, write, context.newNumber(maxOutputChars + 1)).unwrap();

  function printed(): string {
    const text = output.slice(0, -1);
    if (text.length <= maxOutputChars) return text;
    return `${text.slice(0, maxOutputChars).toWellFormed()}\n[The output was cut at ${maxOutputChars} characters.]`;
  }

  function fail(problem: string): never {
    throw new Error(`${problem.slice(0, 2000).toWellFormed()}${output && `\nOutput so far:\n${printed()}`}`);
  }

  function failWith(thrown: QuickJSHandle): never {
    const error = context.dump(thrown);
    // With no memory left for an error object, QuickJS throws null.
    if (error === null || error === '' || error?.message === 'out of memory') {
      fail(`The script was stopped at its memory limit of ${memoryMb} MB.`);
    }
    const line = /script\.js:(\d+)/.exec(error?.stack)?.[1];
    if (typeof error?.message !== 'string') fail(`The script threw ${JSON.stringify(error)}`);
    return fail(`${error.name ?? 'Error'}: ${error.message}${line ? ` (line ${line})` : ''}`);
  }

  function settled(promise: QuickJSHandle): QuickJSHandle {
    const jobs = context.runtime.executePendingJobs();
    if (jobs.error) failWith(jobs.error);
    const state = context.getPromiseState(promise);
    if (state.type === 'pending') fail('The script waits for a promise that never settles.');
    return state.type === 'rejected' ? failWith(state.error) : state.value;
  }

  let result = context.evalCode(code, 'script.js', ALLOW_TOP_LEVEL_AWAIT);
  // Models often write the body of a function. This is a syntax error, so nothing has run yet.
  if (result.error && context.dump(result.error.dup())?.message === 'return not in a function') {
    result = context.evalCode(`(async () => {${code}\n})()`, 'script.js', ALLOW_TOP_LEVEL_AWAIT);
  }
  if (result.error) failWith(result.error);
  const value = settled(context.getProp(settled(result.value), 'value'));
  if (context.typeof(value) !== 'undefined') {
    const logged = context.callFunction(log, context.undefined, value);
    if (logged.error) failWith(logged.error);
  }
  return printed() || 'The script ran, with no output. End it with an expression, or use console.log.';
}
