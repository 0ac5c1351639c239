import { createTool } from '../index';

/**
 * The tool `ask_user({ question, choices? })`. Its call waits on the thread until `resume` is given a string for it.
 *
 * @example createAgent({ model, threads, toolkits: [Courses, askUser] })
 */
export const askUser = createTool({
  name: 'ask_user',
  description:
    'Ask the user one question, and wait for the answer. Use it when you cannot go on without something that only ' +
    'the user knows.',
  schema: {
    type: 'object',
    properties: {
      question: { type: 'string', minLength: 1 },
      choices: {
        type: 'array',
        items: { type: 'string', minLength: 1 },
        description: 'Answers to offer. The user may give another.',
      },
    },
    required: ['question'],
    additionalProperties: false,
  },
  returns: () => String,
  external: true,
  readOnly: true,
});
