import type { Message, SystemMessage } from '../messages/message';
import type { JsonSchema, ToolDefinition } from '../messages/tool-definition';
import { rememberFrozen } from './remember';
import { portableForm } from './schema-form';
import type { StrictMode } from './strict/strict-mode';
import type { ModelTarget } from './target';

const strictFiles = (): typeof import('./strict/strict-mode') => require('./strict/strict-mode');
const localFiles = (): typeof import('./openai/local-schemas') => require('./openai/local-schemas');

/** A tool as a provider gets it. */
export interface SentTool extends ToolDefinition {
  strict: boolean;
}

/** The forms in which one model is sent the schemas of tools and answers. */
export interface SentSchemas {
  strict?: StrictMode;
  tool(definition: ToolDefinition): SentTool;
  output(schema: JsonSchema): JsonSchema;
  /** Asks for an answer of this shape in the system prompt. */
  instruct(schema: JsonSchema, messages: readonly Message[]): Message[];
}

export function sentSchemas(target: ModelTarget): SentSchemas {
  const strict = target.options.strict ? strictFiles().strictMode(target) : undefined;
  const { schemaForm = (schema): JsonSchema => schema } = target.preset;
  const local = target.preset.server ? localFiles().localForms(target.preset) : undefined;
  const instructions = rememberFrozen(instructionsFor);
  return {
    strict,
    tool: rememberFrozen((definition: ToolDefinition) => {
      const { name, description } = definition;
      const held = strict?.parameters(definition);
      const parameters = schemaForm(portableForm(held ?? definition.parameters));
      return { name, description, parameters: local?.parameters(parameters) ?? parameters, strict: held !== undefined };
    }),
    output: rememberFrozen((schema: JsonSchema) => {
      const sent = schemaForm(portableForm(strict?.output(schema) ?? schema));
      return local?.output(sent) ?? sent;
    }),
    instruct: (schema, messages) => instructions(schema)(messages),
  };
}

/** Joins the leading system message, since many chat templates allow only one. */
function instructionsFor(schema: JsonSchema): (messages: readonly Message[]) => Message[] {
  const instruction =
    'When you give your final answer, write only a JSON value that fits this JSON Schema, with no other text:\n' +
    JSON.stringify(schema);
  const system = (content: string): SystemMessage => Object.freeze({ role: 'system', content });
  const alone = system(instruction);
  const joined = rememberFrozen((first: SystemMessage) => system(`${first.content}\n\n${instruction}`));
  return (messages) =>
    messages[0]?.role === 'system' ? [joined(messages[0]), ...messages.slice(1)] : [alone, ...messages];
}
