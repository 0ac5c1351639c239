import type { JsonSchema } from '../../../messages/tool-definition';
import { DefinitionError } from '../../../errors';
import type { AssistantMessage } from '../../../messages/message';
import { readJson } from '../../../json/read-json';
import type { ToolDefinition } from '../../../messages/tool-definition';
import type { ModelSetup } from '../../chat-model';
import { OPENAI_STRICT_LIMITS } from '../../presets';
import { rememberFrozen } from '../../remember';
import type { Target } from '../../target';
import { dropNulls } from './drop-nulls';
import { toStrictSchema } from './strict-schema';

/** Strict mode in both directions. `check`, `tool` and `output` throw a `DefinitionError` for what does not fit. */
export interface StrictMode {
  check(setup: ModelSetup): void;
  tool(definition: ToolDefinition): ToolDefinition;
  output(schema: JsonSchema): JsonSchema;
  /** Turns the nulls that stand for "absent" in a freshly read message back into absence. */
  restoreAbsence(message: AssistantMessage, setup: ModelSetup): void;
}

export function strictMode({ preset, model }: Target): StrictMode {
  const base = preset.strictLimits ?? OPENAI_STRICT_LIMITS;
  // OpenAI's fine-tuned models take no constraints.
  const limits = model.startsWith('ft:') ? { ...base, constraints: [], formats: [] } : base;
  const rewrite = rememberFrozen((schema: JsonSchema) => toStrictSchema(schema, limits));

  const mistakesIn = (schema: JsonSchema, owner: string): string[] =>
    rewrite(schema).problems.map(
      (why) => `${owner} does not fit strict mode: ${why}. Change that, or turn strict off.`,
    );

  function check({ tools = [], outputSchema }: ModelSetup): void {
    const mistakes = tools.flatMap(({ name, parameters }) => mistakesIn(parameters, `Tool "${name}"`));
    if (outputSchema) mistakes.push(...mistakesIn(outputSchema, 'outputSchema'));
    if (mistakes.length > 0) throw new DefinitionError(mistakes);
  }

  return {
    check,
    tool(definition) {
      check({ tools: [definition] });
      return { ...definition, parameters: rewrite(definition.parameters).schema };
    },
    output(outputSchema) {
      check({ outputSchema });
      return rewrite(outputSchema).schema;
    },
    restoreAbsence(message, { tools, outputSchema }) {
      for (const { name, args } of message.toolCalls ?? []) {
        const tool = tools?.find((candidate) => candidate.name === name);
        if (tool) dropNulls(args, tool.parameters);
      }
      if (!outputSchema || message.toolCalls) return;
      const answer = readJson(message.content);
      // Writing it again would turn 1.10 into 1.1. Its nulls are then left to the repair that every answer gets.
      if (!('value' in answer) || answer.respelled) return;
      if (dropNulls(answer.value, outputSchema)) message.content = JSON.stringify(answer.value);
    },
  };
}
