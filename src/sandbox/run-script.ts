/* istanbul ignore file -- a job, sent to a child process as source text */
import type { QuickJSContext, QuickJSHandle, QuickJSSyncVariant } from 'quickjs-emscripten-core';
import type { Host } from './child';

declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => never;
  compile(bytes: Uint8Array): Promise<never>;
};

/** The time that a script's clock shows throughout, and a number from 0 to 1 that its random numbers follow from. */
export interface Seed {
  now: number;
  random: number;
}

/** A script numbers its calls from 0. The arguments are JSON. */
export interface IssuedCall {
  index: number;
  name: string;
  json: string;
}

export type Delivery = { index: number } & ({ data: unknown } | { error: string });

interface Script {
  code: string;
  memoryMb: number;
  maxOutputChars: number;
  consoleSource: string;
  watcherSource: string;
  tools?: { source: string; seed: Seed; maxCalls: number };
}

/** @internal The package's declarations must not name an optional package. */
type NewEngine = (memoryMb: number) => Promise<QuickJSContext>;

/**
 * Compiles QuickJS once. Each engine is an instance of it with a memory of its own, and has nothing of the host.
 * @internal
 */
export async function prepareEngine(
  quickjs: typeof import('quickjs-emscripten-core'),
  build: { default: QuickJSSyncVariant },
  wasm: Uint8Array,
): Promise<NewEngine> {
  const PAGES_PER_MB = 16;
  const wasmModule = await WebAssembly.compile(wasm);
  const newEngine: NewEngine = async (memoryMb) => {
    // QuickJS's own memory limit depends on its own counting. The size of the WebAssembly memory cannot be passed.
    const wasmMemory = new WebAssembly.Memory({ initial: 16 * PAGES_PER_MB, maximum: memoryMb * PAGES_PER_MB });
    const variant = quickjs.newVariant(build.default, { wasmModule, wasmMemory });
    const engine = await quickjs.newQuickJSWASMModuleFromVariant(variant);
    return engine.newRuntime({ maxStackSizeBytes: 256 * 1024 }).newContext();
  };
  // The first engine is slow to start, which should cost no script its time.
  await newEngine(16);
  return newEngine;
}

/**
 * Gives what the script logs and its last value. Few handles are disposed of, since the engine ends with the job.
 * @internal
 */
export async function runScript(script: Script, newEngine: NewEngine, host: Host): Promise<string> {
  const ALLOW_TOP_LEVEL_AWAIT = 1 << 7;
  const MAX_ARGUMENT_CHARS = 1_000_000;
  const { code, memoryMb, maxOutputChars, tools } = script;
  const context = await newEngine(memoryMb);

  function install(
    source: string,
    callback: (...values: QuickJSHandle[]) => QuickJSHandle | void,
    setting = 0,
  ): QuickJSHandle {
    const installer = context.evalCode(`((__name) => ${source})((value) => value)`, 'host.js').unwrap();
    const args = [context.newFunction('host', callback), context.newNumber(setting)];
    return context.callFunction(installer, context.undefined, args).unwrap();
  }

  let output = '';
  function write(line: QuickJSHandle): void {
    if (output.length <= maxOutputChars + 1) output += `${JSON.parse(context.getString(line))}\n`;
  }

  let issued = 0;
  let refusal: string | undefined;
  const calls: IssuedCall[] = [];
  function issue(nameHandle: QuickJSHandle, jsonHandle: QuickJSHandle): QuickJSHandle {
    const [name, json] = [context.getString(nameHandle), context.getString(jsonHandle)];
    if (issued === tools!.maxCalls) refusal ??= `The script was stopped at its limit of ${issued} calls.`;
    if (name.length + json.length > MAX_ARGUMENT_CHARS) {
      refusal ??= `The script was stopped: a call's arguments may have ${MAX_ARGUMENT_CHARS} characters of JSON.`;
    }
    // An empty text is what comes out of an engine that has no memory left to copy it.
    if (json === '') refusal ??= outOfMemory;
    if (!refusal) calls.push({ index: issued, name, json });
    return context.newNumber(issued++);
  }

  function printed(room = maxOutputChars): string {
    const text = output.slice(0, -1);
    if (text.length <= room) return text;
    return `${text.slice(0, room).toWellFormed()}\n[The output was cut at ${room} characters.]`;
  }

  const outOfMemory = `The script was stopped at its memory limit of ${memoryMb} MB.`;
  function fail(problem: string): never {
    throw new Error(`${problem.slice(0, 2000).toWellFormed()}${output && `\nOutput so far:\n${printed()}`}`);
  }

  function failWith(thrown: QuickJSHandle): never {
    const error = context.dump(thrown);
    // With no memory left for an error object, QuickJS throws null.
    if (error === null || error === '' || error?.message === 'out of memory') fail(outOfMemory);
    const line = /script\.js:(\d+)/.exec(error?.stack)?.[1];
    if (typeof error?.message !== 'string') fail(`The script threw ${JSON.stringify(error)}`);
    return fail(`${error.name ?? 'Error'}: ${error.message}${line ? ` (line ${line})` : ''}`);
  }

  function callWith(callee: QuickJSHandle, ...args: QuickJSHandle[]): QuickJSHandle {
    const called = context.callFunction(callee, context.undefined, args);
    return called.error ? failWith(called.error) : called.value;
  }

  const log = install(script.consoleSource, write, maxOutputChars + 1);
  let dropped: QuickJSHandle | undefined;
  install(script.watcherSource, (error) => void (dropped ??= error.dup()));
  const deliver = tools && install(tools.source, issue, tools.seed.random);
  let delivered = 0;

  /** Runs the script until it has nothing left to do. It gets one result at a time, so that a replay can repeat it. */
  async function settled(promise: QuickJSHandle): Promise<QuickJSHandle> {
    for (;;) {
      const jobs = context.runtime.executePendingJobs();
      if (refusal) fail(refusal);
      if (jobs.error) failWith(jobs.error);
      if (dropped) failWith(dropped);
      const state = context.getPromiseState(promise);
      if (state.type === 'rejected') failWith(state.error);
      if (delivered === issued) {
        return state.type === 'pending' ? fail('The script waits for a promise that never settles.') : state.value;
      }
      const json = JSON.stringify(await host.ask<Delivery>(calls.splice(0)));
      delivered++;
      // The engine does not check that it has room for a text that is copied in.
      const room = context.evalCode(`void new ArrayBuffer(${4 * Buffer.byteLength(json)})`, 'host.js');
      if (room.error) fail(outOfMemory);
      context.newString(json).consume((text) => callWith(deliver!, text));
    }
  }

  const realNow = Date.now;
  // This is where the engine reads the time.
  if (tools) Date.now = () => tools.seed.now;
  try {
    let result = context.evalCode(code, 'script.js', ALLOW_TOP_LEVEL_AWAIT);
    // Models often write the body of a function. This is a syntax error, so nothing has run yet.
    if (result.error && context.dump(result.error.dup())?.message === 'return not in a function') {
      result = context.evalCode(`await (async () => {${code}\n})()`, 'script.js', ALLOW_TOP_LEVEL_AWAIT);
    }
    if (result.error) failWith(result.error);
    let value = await settled(context.getProp(await settled(result.value), 'value'));
    // Or a whole function, `async () => { … }`, which they expect to be called.
    if (tools && issued === 0 && context.typeof(value) === 'function') value = await settled(callWith(value));
    const logged = output;
    output = '';
    if (context.typeof(value) !== 'undefined') callWith(log, value);
    // Long logs must not push the value out: it may take half of the room, or all that they leave.
    const last = printed(Math.max(Math.floor(maxOutputChars / 2), maxOutputChars - logged.length));
    output = logged;
    const text = [printed(maxOutputChars - Math.min(last.length, maxOutputChars >> 1)), last]
      .filter(Boolean)
      .join('\n');
    return text || 'The script ran, with no output. End it with an expression, or use console.log.';
  } finally {
    Date.now = realNow;
  }
}
