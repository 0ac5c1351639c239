import type { JsonSchema, ToolDefinition } from '../../messages/tool-definition';
import { DefinitionError } from '../../errors';
import type { AssistantMessage } from '../../messages/message';
import { readJson } from '../../json/read-json';
import type { ModelSetup } from '../chat-model';
import { OPENAI_STRICT_LIMITS } from '../presets';
import { rememberFrozen } from '../remember';
import { mapSchemas, propertiesOf, requiredOf, typesOf } from '../schema-shape';
import type { ModelTarget } from '../target';
import { meantName } from '../tool-names';
import { dropNulls } from './drop-nulls';
import { toStrictSchema } from './strict-schema';

/** Strict mode in both directions. */
export interface StrictMode {
  /** The strict form of a tool's schema, or nothing if it does not fit. */
  parameters(definition: ToolDefinition): JsonSchema | undefined;
  /** Throws a `DefinitionError` if the schema does not fit. */
  output(schema: JsonSchema): JsonSchema;
  /** The tools that fit by themselves, but not in one request with those before them. */
  overBudget(tools: readonly ToolDefinition[]): ReadonlySet<ToolDefinition>;
  /** Names the tools that are sent without strict mode. */
  warnings(setup: ModelSetup): string[];
  /** Turns the nulls that stand for "absent" in a freshly read message back into absence. */
  restoreAbsence(message: AssistantMessage, setup: ModelSetup): void;
}

const OVER_BUDGET = 'one request may not hold more strict tools, optional properties or unions';

export function strictMode({ preset, model }: ModelTarget): StrictMode {
  const base = preset.strictLimits ?? OPENAI_STRICT_LIMITS;
  // OpenAI's fine-tuned models take no constraints.
  const limits = model.startsWith('ft:') ? { ...base, constraints: [], formats: [] } : base;
  const rewrite = rememberFrozen((schema: JsonSchema) => toStrictSchema(schema, limits));

  function parameters(definition: ToolDefinition): JsonSchema | undefined {
    const { schema, problems } = rewrite(definition.parameters);
    return problems.length === 0 ? schema : undefined;
  }

  const overBudget = rememberFrozen((tools: readonly ToolDefinition[]) => {
    const over = new Set<ToolDefinition>();
    let left = limits.budget;
    for (const tool of tools) {
      const schema = left && parameters(tool);
      if (!left || !schema) continue;
      const after = { ...left, tools: left.tools - 1 };
      mapSchemas(schema, (node) => {
        after.optional -= Object.keys(propertiesOf(node)).length - requiredOf(node).length;
        if (node.anyOf || typesOf(node).length > 1) after.unions--;
        return node;
      });
      if (Object.values(after).every((count) => count >= 0)) left = after;
      else over.add(tool);
    }
    return over;
  });

  return {
    parameters,
    overBudget,
    output(outputSchema) {
      const { schema, problems } = rewrite(outputSchema);
      if (problems.length === 0) return schema;
      throw new DefinitionError(
        problems.map((why) => `outputSchema does not fit strict mode: ${why}. Change that, or turn strict off.`),
      );
    },
    warnings({ tools = [] }) {
      const over = overBudget(tools);
      return tools.flatMap((tool) => {
        const reasons = over.has(tool) ? [OVER_BUDGET] : rewrite(tool.parameters).problems;
        return reasons.map((why) => `Tool "${tool.name}" is sent without strict mode: ${why}.`);
      });
    },
    restoreAbsence(message, { tools, outputSchema }) {
      if (limits.budget) return;
      for (const call of message.toolCalls ?? []) {
        const name = meantName(call.name, tools);
        const tool = tools?.find((candidate) => candidate.name === name);
        if (tool && parameters(tool)) dropNulls(call.args, tool.parameters);
      }
      if (!outputSchema || message.toolCalls) return;
      const answer = readJson(message.content);
      // Writing it again would turn 1.10 into 1.1. Its nulls are then left to the repair that every answer gets.
      if (!('value' in answer) || answer.respelled) return;
      if (dropNulls(answer.value, outputSchema)) message.content = JSON.stringify(answer.value);
    },
  };
}
