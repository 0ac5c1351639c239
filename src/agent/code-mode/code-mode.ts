import { KeyedSemaphore } from '../../async/keyed-semaphore';
import { ToolException } from '../../errors';
import { MAX_CALLS } from '../../messages/tool-call';
import { checkOptions } from '../../options/check-options';
import { inTurn } from '../../sandbox/in-turn';
import { SCRIPT_LIMITS, ScriptSandbox } from '../../sandbox/script-sandbox';
import type { ScriptTools } from '../../sandbox/script-sandbox';
import type { ToolLookup } from '../../tools/call/call-request';
import { OUTER, PAUSED } from '../../tools/scan/scanned-tool';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import type { ToolRegistry } from '../../tools/tool-registry';
import type { CodeModeOptions } from '../agent-options';
import { builtInTool } from '../built-in/built-in-tool';
import type { BuiltInTool, ScriptRunner } from '../catalogue/catalogue';
import type { CallInRun } from '../loop/run';
import { declarations } from './declarations';
import { InnerCalls } from './inner-calls';
import { scriptResult } from './script-result';
import type { Ending } from './script-result';

/** Each script holds a process while its calls run. */
const scripts = new KeyedSemaphore(16);

/** Ends a script that cannot be given another result. */
const NO_RESULT = new Error('The script has no further result.');

const DESCRIPTION =
  'Run JavaScript (not TypeScript) that calls tools as `await tools.name({ … })`. Use it for loops, for chains of ' +
  'calls and to filter large results: you see only what it returns and logs. Calls can run together under ' +
  'Promise.allSettled. Await every promise. A call that fails or is denied throws. There are no files, network, ' +
  'timers or modules, and nothing is kept between scripts.';

/** The tool `run_code`, whose scripts call an agent's tools. */
export class CodeMode implements ScriptRunner {
  readonly tool: BuiltInTool = builtInTool({
    name: 'run_code',
    description: DESCRIPTION,
    args: { code: { description: 'The body of an async function', maxLength: 1_000_000 } },
    // The script and each of its calls have their own time limits.
    options: { [OUTER]: { isRecorded: true }, timeoutMs: Infinity },
    run: ({ code }: { code: string }, call) => this.run(code, call),
  });
  private readonly sandbox: ScriptSandbox;
  private readonly listed?: ReadonlySet<string>;

  constructor(
    private readonly registry: ToolRegistry,
    options: CodeModeOptions,
  ) {
    checkOptions('codeMode', options, { tools: [Array.isArray, 'a list of tool names'], ...SCRIPT_LIMITS });
    this.sandbox = new ScriptSandbox('codeMode', options);
    this.listed = options.tools && new Set(options.tools.map((name) => registry.get(name).name));
  }

  describe(offered: readonly ScannedTool[]): string {
    const declared = offered
      .filter(({ definition }) => this.canCall(definition.name))
      .map(({ definition, returns }) => ({ ...definition, returns: returns?.jsonSchema }));
    return `${DESCRIPTION}\n\n${declarations(declared)}`;
  }

  private async run(code: string, call: CallInRun): Promise<unknown> {
    const { signal } = call.active;
    const calls = await InnerCalls.open(call, this.within(call.run.tools));
    const { round } = calls;
    const tools: ScriptTools = {
      seed: round.script!.seed,
      maxCalls: MAX_CALLS,
      async exchange(issued) {
        for (const each of issued) calls.issue(each);
        return (await calls.next()) ?? Promise.reject(NO_RESULT);
      },
    };
    // A script may be waiting for one that is deeper, or another agent's, so those have lines of their own.
    const key = [call.run.journal.path.length, ...this.registry.definitions().map(({ name }) => name)].join();
    let ending: Ending | undefined;
    try {
      const content = await inTurn(scripts, { signal, key }, () => this.sandbox.run(code, signal, tools));
      ending = { content, status: 'success' };
    } catch (error) {
      if (error instanceof ToolException) ending = { content: error.message, status: 'error' };
      else if (error !== NO_RESULT) throw error;
    } finally {
      await calls.settle({ isFailure: ending?.status === 'error' });
    }
    if (calls.stopped) ending = { content: calls.stopped, status: 'error' };
    return ending ? scriptResult(ending, round) : PAUSED;
  }

  private canCall(name: string): boolean {
    return this.listed?.has(name) ?? this.registry.has(name);
  }

  private within(tools: ToolLookup): ToolLookup {
    return {
      find: (name) => (this.canCall(name) ? tools.find(name) : undefined),
      offered: async (environment) => (await tools.offered(environment)).filter((name) => this.canCall(name)),
    };
  }
}
