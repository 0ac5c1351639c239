import type { ToolMessage } from '../messages/message';

/**
 * Returned by a tool to write state. A tool message in `update.messages` is the call's result;
 * without one, the model gets a short acknowledgement.
 *
 * @example return new Command({ update: { language, messages: [toolMessage({ content: 'Language set.' })] } });
 */
export class Command<State = Record<string, unknown>> {
  readonly update: Partial<State> & { messages?: readonly CommandMessage[] };

  constructor(options: { update: NoInfer<Update<State>> }) {
    this.update = options.update as Command<State>['update'];
  }
}

/** Without a type argument, any object will do. */
type Update<State> =
  Record<string, unknown> extends State ? object : Partial<State> & { messages?: readonly CommandMessage[] };

type CommandMessage = Pick<ToolMessage, 'role' | 'content'> & Partial<ToolMessage>;
