import type { CallToolResult, Tool } from '@modelcontextprotocol/server';
import { textOf, ToolwrightError } from '../../index';
import { describeProblems } from '../../schema';
import type { Answered } from '../../tools/call/outcome';
import type { ScannedTool } from '../../tools/scan/scanned-tool';
import { parsedJson, toBlocks } from '../content';
import { objectionTo, outputSchemaOf, UNCHECKED } from './output-schema';

/** A tool as a client's list shows it. Without a hint, a client must take a tool for destructive. */
export function toListedTool({ definition, options, returns }: ScannedTool): Tool {
  const { name, description, parameters } = definition;
  const { title, readOnly, idempotent } = options;
  const annotations = {
    ...(title && { title }),
    ...(readOnly && { readOnlyHint: true, destructiveHint: false }),
    ...(idempotent && { idempotentHint: true }),
  };
  return {
    name,
    title,
    description,
    inputSchema: parameters as Tool['inputSchema'],
    outputSchema: returns && outputSchemaOf(returns.jsonSchema),
    ...(Object.keys(annotations).length > 0 && { annotations }),
  };
}

export async function toCallResult(
  outcome: Answered,
  tool: ScannedTool | undefined,
  report: (error: unknown) => void,
): Promise<CallToolResult> {
  const { content, status, name } = outcome.message;
  const result = { content: toBlocks(content), isError: status === 'error' };
  if (result.isError || !tool?.returns) return result;
  const data = dataOf(outcome, tool.returns.jsonSchema.type);
  try {
    // A client checks strictly, so the data is repaired as arguments are: "12.50" from a database becomes a number.
    const checked = await tool.returns.check(data);
    const problems = checked.ok
      ? await objectionTo(checked.repaired, tool.returns.jsonSchema)
      : describeProblems(checked.problems);
    if (checked.ok && !problems) return { ...result, structuredContent: checked.repaired };
    report(
      new ToolwrightError(
        `The result of ${name} differs from its \`returns\`, so it was sent as ${UNCHECKED}:\n${problems}`,
      ),
    );
  } catch (error) {
    report(error);
  }
  return { ...result, structuredContent: { [UNCHECKED]: data } };
}

/** A result that is text already may be the JSON that `returns` describes. */
function dataOf({ data, returned, message }: Answered, type: unknown): unknown {
  if (data !== undefined) return data;
  const text = typeof returned?.value === 'string' ? returned.value : textOf(message.content);
  return [type].flat().includes('string') ? text : (parsedJson(text) ?? text);
}
