import { textOf } from '../index';
import type { PendingCall, ToolMessage } from '../index';
import type { Awaitable } from '../async/promises';
import type { CallDetails } from '../messages/thread-details';
import type { CallView, StepView } from './format';
import type { Step } from './history';
import type { ChatOptions } from './options';

/** What one user may see and answer. Every field that reaches a browser is named here. */
export class Viewer {
  constructor(
    private readonly options: ChatOptions,
    private readonly context: object,
    private readonly report: (error: unknown) => void,
  ) {}

  get seesReasoning(): boolean {
    return this.options.reasoning === true;
  }

  /** A test of the call cannot be asked before the arguments are whole. */
  seesArgumentsOf(name: string): boolean {
    return Array.isArray(this.options.show) && this.options.show.includes(name);
  }

  sees({ id, name, args }: CallDetails): Awaitable<boolean> {
    const { show } = this.options;
    return typeof show === 'function'
      ? this.ask(() => show({ id, name, args }, this.context))
      : this.seesArgumentsOf(name);
  }

  mayAnswer(call: PendingCall): Awaitable<boolean> {
    if (call.kind === 'external') return (this.options.clientTools ?? ['ask_user']).includes(call.name);
    return this.ask(() => this.options.canApprove?.(call, this.context));
  }

  /** Without the steps of which there is nothing to see. */
  async steps(steps: Step[]): Promise<StepView[]> {
    const views = await Promise.all(steps.map((step) => this.step(step)));
    return views.filter(({ text, reasoning, calls }) => text || reasoning || calls.length > 0);
  }

  async call(call: CallDetails): Promise<CallView> {
    const { id, name, within, asked, waitsFor, decision, result, answer } = call;
    const [mayDecide, mayAnswer] = await Promise.all(
      (['approval', 'external'] as const).map(
        (kind) => asked[kind] && this.mayAnswer({ id, name, args: asked[kind], kind, ...(within && { within }) }),
      ),
    );
    const args = asked.external ?? (decision?.approve ? decision.args : undefined) ?? asked.approval ?? call.args;
    const isShown = mayAnswer || (await this.sees({ ...call, args }));
    const view: CallView = { id, name, input: isShown || mayDecide ? args : {}, status: 'running', output: null };

    if (decision?.approve === false)
      view.decision = { approved: false, reason: mayDecide ? decision.reason : undefined };
    else if (decision && mayDecide) view.decision = { approved: true };

    if (!result) {
      if (waitsFor && (waitsFor === 'approval' ? mayDecide : mayAnswer)) view.status = waitsFor;
    } else if (decision?.approve === false) view.status = 'denied';
    else view.status = result.outcome ?? result.status;
    if (view.status === 'success' && isShown) {
      view.output = mayAnswer && answer && 'value' in answer ? (answer.value ?? null) : outputOf(result!);
    }
    return view;
  }

  private async step({ content, reasoning, citations = [], calls }: Step): Promise<StepView> {
    const sources = new Map(citations.flatMap(({ url, title }) => (url?.match(/^https?:\/\//i) ? [[url, title]] : [])));
    return {
      reasoning: (this.seesReasoning && reasoning) || '',
      text: content,
      sources: [...sources].map(([url, title]) => ({ url, title })),
      calls: await Promise.all(calls.map((call) => this.call(call))),
    };
  }

  /** Only a clear yes counts, and a test that fails is no reason to cut a run short. */
  private async ask(test: () => unknown): Promise<boolean> {
    try {
      return (await test()) === true;
    } catch (error) {
      this.report(error);
      return false;
    }
  }
}

/** The model gets an object or a list as JSON text, and a page wants it as data. */
function outputOf({ content }: ToolMessage): unknown {
  const text = textOf(content);
  try {
    return /^[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}
