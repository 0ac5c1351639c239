import { textOf, UsageError } from '../index';
import type { ModelRequest, ToolMessage } from '../index';
import { invalidArguments } from '../tools/call/feedback';
import { sampleArguments } from './sample-arguments';
import type { SampleOptions } from './sample-arguments';
import { scriptedModel } from './scripted-model';
import type { ScriptedModel, ScriptedReply } from './scripted-model';

export interface ToolCallingOptions extends SampleOptions {
  /** The names of the tools to call. Default: every tool that is offered. */
  only?: readonly string[];
  /** Arguments by tool name, used in place of generated ones. */
  args?: Record<string, Record<string, unknown>>;
  /** What happens when no valid arguments are found for a tool: throw, or say so in the reply. Default: `'throw'`. */
  onInvalid?: 'throw' | 'report';
}

/**
 * A model that answers each user message by calling every tool once, with arguments generated from its schema, and
 * then lists the results. The tools really run.
 *
 * @example await createAgent({ model: toolCallingModel(), toolkits: [Courses] }).invoke('Go');
 */
export function toolCallingModel(options: ToolCallingOptions = {}): Omit<ScriptedModel, 'assertDone'> {
  const { only, args = {}, onInvalid = 'throw' } = options;

  function cannotCall(name: string, why: string): string {
    if (onInvalid === 'report') return `${name} was skipped. ${why}\n`;
    throw new UsageError(
      `toolCallingModel cannot make valid arguments for ${name}. ${why}\nPass them yourself: args: { ${name}: { … } }.`,
    );
  }

  function callAll({ tools = [] }: ModelRequest): Required<Pick<ScriptedReply, 'text' | 'calls'>> {
    const offered = tools.map(({ name }) => name);
    const missing = only?.find((name) => !offered.includes(name));
    if (missing) throw new UsageError(`toolCallingModel was not offered ${missing}, only: ${offered.join(', ')}.`);
    let text = '';
    const calls = tools.flatMap(({ name, parameters }) => {
      if (only && !only.includes(name)) return [];
      try {
        return { name, args: Object.hasOwn(args, name) ? args[name] : sampleArguments(parameters, options) };
      } catch (error) {
        text += cannotCall(name, (error as Error).message);
        return [];
      }
    });
    return { text, calls };
  }

  function describe({ name, status, content }: ToolMessage): string {
    const text = textOf(content);
    // A validator of the user's own can refuse what the schema allows.
    const heading = invalidArguments(name, []).message;
    if (status === 'error' && text.startsWith(heading) && !Object.hasOwn(args, name)) {
      return cannotCall(name, `Its validators refused the generated ones:\n${text.slice(heading.length)}`).trimEnd();
    }
    return `${name}${status === 'error' ? ' (error)' : ''}: ${text}`;
  }

  const { requests, generate } = scriptedModel((request) => {
    const { messages, outputSchema } = request;
    const turn = messages.slice(messages.findLastIndex(({ role }) => role === 'user') + 1);
    const results = turn.filter((message) => message.role === 'tool');
    const reply = results.length > 0 ? { text: results.map(describe).join('\n'), calls: [] } : callAll(request);
    if (reply.calls.length > 0) return reply;
    return outputSchema ? JSON.stringify(sampleArguments(outputSchema, options)) : reply.text || 'No tool was offered.';
  });
  return { requests, generate, info: { provider: 'fake', model: 'tool-calling' } };
}
