import { Arg, Tool, Toolkit } from '../../index';
import { checkOptions } from '../../options/check-options';
import { SCRIPT_LIMITS, ScriptSandbox } from '../../sandbox/script-sandbox';
import type { ScriptLimits } from '../../sandbox/script-sandbox';
import { InjectSignal } from '../inject-signal';

export type CodeOptions = ScriptLimits;

/**
 * The tool `run_javascript`: a fresh QuickJS engine in WebAssembly for each call, with no access to the host.
 * Needs the packages `quickjs-emscripten-core` and `@jitl/quickjs-wasmfile-release-sync`.
 */
@Toolkit()
export class CodeToolkit {
  private readonly sandbox: ScriptSandbox;

  constructor(options: CodeOptions = {}) {
    checkOptions('CodeToolkit', options, SCRIPT_LIMITS);
    this.sandbox = new ScriptSandbox('CodeToolkit', options);
  }

  @Tool({
    description:
      'Run JavaScript in a sandbox, and get what it logs with console.log and the value of its last expression. ' +
      'There are no files, network, timers, modules or Intl, and nothing is kept between calls.',
    handleToolError: true,
    readOnly: true,
  })
  async runJavascript(
    @Arg('code', { type: () => String, description: 'A script that holds the data it needs.', maxLength: 1_000_000 })
    code: string,
    @InjectSignal() signal?: AbortSignal,
  ): Promise<string> {
    return this.sandbox.run(code, signal);
  }
}
