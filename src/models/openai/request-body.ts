import type { JsonSchema } from '../../messages/tool-definition';
import type { Message, SystemMessage } from '../../messages/message';
import type { ToolDefinition } from '../../messages/tool-definition';
import type { ModelRequest } from '../chat-model';
import { growingHistory } from './growing-history';
import { localForms } from './local-schemas';
import { rememberFrozen } from '../remember';
import { checkServerTools } from './server-tools';
import type { StrictMode } from './strict/strict-mode';
import type { Target } from '../target';
import type { WireFormat } from './wire-format';

/**
 * Makes the function that writes a request. Tools and earlier rounds are not serialised again, and the history comes last,
 * so that each request of a run extends the one before, as prompt caches need.
 */
export function bodyWriter(
  target: Target,
  wire: WireFormat,
  strict?: StrictMode,
): (request: ModelRequest, defaults?: object) => string {
  const { schemaFormat } = target.preset;
  const instructions = rememberFrozen(instructionsFor);
  const withHistory = growingHistory(wire);
  const local = localForms(target.preset);
  const toolText = rememberFrozen((tool: ToolDefinition) =>
    JSON.stringify(wire.tool(local.tool(strict?.tool(tool) ?? tool))),
  );
  const toolsText = rememberFrozen((tools: readonly ToolDefinition[]) => tools.map(toolText).join(','));

  return ({ messages, tools, serverTools = [], outputSchema, onDelta }, defaults) => {
    checkServerTools(serverTools, target);
    let offered = tools ? toolsText(tools) : '';
    for (const tool of serverTools) offered += `${offered && ','}${JSON.stringify(tool)}`;

    const takesFormat =
      outputSchema?.type === 'object' && (schemaFormat === 'always' || (schemaFormat === 'without-tools' && !offered));
    const format = takesFormat
      ? {
          name: 'answer',
          schema: local.output(strict?.output(outputSchema) ?? outputSchema),
          strict: strict !== undefined,
        }
      : undefined;
    if (outputSchema && !(format && schemaFormat === 'always')) messages = instructions(outputSchema)(messages);

    const fields = wire.fields(onDelta !== undefined, format);
    for (const [name, value] of Object.entries(defaults ?? {})) fields[name] ??= value;
    // Several providers refuse these where there is nothing to choose from, or no stream.
    if (!offered) fields.tool_choice = fields.parallel_tool_calls = undefined;
    if (!onDelta) fields.stream_options = undefined;

    const head = `${JSON.stringify(fields).slice(0, -1)}${offered && `,"tools":[${offered}]`}`;
    return withHistory(`${head},"${wire.historyField}":[`, messages);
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
