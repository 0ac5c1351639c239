import { requireOptional } from '../../errors/require-optional';
import { Arg, Tool, Toolkit, UsageError } from '../../index';
import { InjectSignal } from '../inject-signal';
import { runIsolated } from '../isolation/run-isolated';
import { checkedLimits } from '../options';
import { installConsole } from './install-console';
import { prepareEngine, runScript } from './run-script';

export interface CodeOptions {
  /** How long one script may run. Default: 5,000. */
  timeoutMs?: number;
  /** The memory of the engine, from 16 to 2,048. Default: 128. */
  memoryMb?: number;
  /** Output past this length is cut, and the model is told so. Default: 20,000. */
  maxOutputChars?: number;
}

/**
 * The tool `run_javascript`: a fresh QuickJS engine in WebAssembly for each call, with no access to the host.
 * Needs the packages `quickjs-emscripten-core` and `@jitl/quickjs-wasmfile-release-sync`.
 */
@Toolkit()
export class CodeToolkit {
  private readonly limits: Required<CodeOptions>;
  private readonly packagePaths = requireOptional(
    () => [require.resolve('quickjs-emscripten-core'), require.resolve('@jitl/quickjs-wasmfile-release-sync')],
    'CodeToolkit',
    'quickjs-emscripten-core @jitl/quickjs-wasmfile-release-sync',
  );

  constructor(options: CodeOptions = {}) {
    const defaults = { timeoutMs: 5000, memoryMb: 128, maxOutputChars: 20_000 };
    this.limits = checkedLimits('CodeToolkit', options, { defaults });
    const { memoryMb } = this.limits;
    if (memoryMb < 16 || memoryMb > 2048) throw new UsageError('CodeToolkit: memoryMb must be from 16 to 2048.');
  }

  @Tool({
    description:
      'Run JavaScript in a sandbox, and get what it logs with console.log and the value of its last expression. ' +
      'There are no files, network, timers, modules or Intl, and nothing is kept between calls.',
    handleToolError: true,
    idempotent: true,
  })
  async runJavascript(
    @Arg('code', { type: () => String, description: 'A script that holds the data it needs.', maxLength: 1_000_000 })
    code: string,
    @InjectSignal() signal?: AbortSignal,
  ): Promise<string> {
    const { timeoutMs, memoryMb, maxOutputChars } = this.limits;
    return runIsolated(runScript, {
      subject: 'The script',
      input: { code, consoleSource: String(installConsole), memoryMb, maxOutputChars },
      packagePaths: this.packagePaths,
      prepare: prepareEngine,
      timeoutMs,
      // The engine stops at its own limit first. The rest is for compiling it.
      memoryMb: memoryMb + 128,
      signal,
    });
  }
}
