import { createRequire } from 'node:module';
import { requireOptional } from '../errors/require-optional';
import { wholeNumber } from '../options/check-options';
import type { OptionRules } from '../options/check-options';
import { installConsole } from './install-console';
import { installTools } from './install-tools';
import { watchForEach } from './watch-for-each';
import { runIsolated } from './run-isolated';
import { prepareEngine, runScript } from './run-script';
import type { Delivery, IssuedCall, Seed } from './run-script';

export interface ScriptLimits {
  /** How long one script may compute. Default: 5,000. */
  timeoutMs?: number;
  /** The memory of the engine, from 16 to 2,048. Default: 128. */
  memoryMb?: number;
  /** Output past this length is cut, and the model is told so. Default: 20,000. */
  maxOutputChars?: number;
}

/** What lets a script call tools. Given the same seed and the same deliveries, it issues the same calls. */
export interface ScriptTools {
  seed: Seed;
  maxCalls: number;
  /** Takes the calls that the script issued since the last delivery, and gives the next result to deliver. */
  exchange(calls: IssuedCall[]): Promise<Delivery>;
}

const CORE = 'quickjs-emscripten-core';
const BUILD = '@jitl/quickjs-wasmfile-release-sync';
const FENCED = /^```\w*\r?\n([^]*)```$/;

export const SCRIPT_LIMITS: OptionRules<ScriptLimits> = {
  timeoutMs: wholeNumber(1, 2 ** 30),
  memoryMb: wholeNumber(16, 2048),
  maxOutputChars: wholeNumber(1, 2 ** 30),
};

/** Runs each script in a fresh QuickJS engine, with no access to the host. */
export class ScriptSandbox {
  private readonly packagePaths: string[];

  /** @param feature Is named in the error for a missing package. */
  constructor(
    feature: string,
    private readonly limits: ScriptLimits,
  ) {
    // A bundler would follow `require.resolve`, and fail an application that has no use for these packages.
    const { resolve } = createRequire(__filename);
    const paths = (): string[] => [resolve(CORE), resolve(BUILD), resolve(`${BUILD}/wasm`)];
    this.packagePaths = requireOptional(paths, feature, `${CORE} ${BUILD}`);
  }

  /** Gives what the script logs and its last value. Its failure is a `ToolException`. */
  run(code: string, signal: AbortSignal | undefined, tools?: ScriptTools): Promise<string> {
    const { timeoutMs = 5000, memoryMb = 128, maxOutputChars = 20_000 } = this.limits;
    return runIsolated(runScript, {
      subject: 'The script',
      input: {
        code: FENCED.exec(code.trim())?.[1] ?? code,
        memoryMb,
        maxOutputChars,
        consoleSource: String(installConsole),
        watcherSource: String(watchForEach),
        tools: tools && { source: String(installTools), seed: tools.seed, maxCalls: tools.maxCalls },
      },
      packagePaths: this.packagePaths,
      prepare: prepareEngine,
      keepWarm: true,
      answer: tools?.exchange,
      timeoutMs,
      // The engine stops at its own limit first. The rest is for compiling it.
      memoryMb: memoryMb + 128,
      signal,
    });
  }
}
