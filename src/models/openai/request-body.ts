import { wellFormed } from '../../json/well-formed';
import type { ToolDefinition } from '../../messages/tool-definition';
import type { ModelRequest } from '../chat-model';
import { rememberFrozen } from '../remember';
import type { SentSchemas } from '../sent-schemas';
import type { Target } from '../target';
import { isForcing, standingChoice, toolsAllowedBy } from '../tool-choice';
import { growingHistory, wholeHistory } from './growing-history';
import { checkServerTools } from './server-tools';
import type { WireFormat } from './wire-format';

/**
 * Makes the function that writes a request. Tools and earlier rounds are not serialised again, and the history comes last,
 * so that each request of a run extends the one before, as prompt caches need.
 */
export function bodyWriter(
  target: Target,
  wire: WireFormat,
  schemas: SentSchemas,
): (request: ModelRequest, defaults?: object) => string {
  const { schemaFormat, strictTurns, noToolChoice, whenForced } = target.preset;
  // Where roles must alternate, how a round is written depends on what came before it.
  const withHistory = strictTurns ? wholeHistory(wire) : growingHistory(wire);
  const toolText = rememberFrozen((tool: ToolDefinition) => wellFormed(JSON.stringify(wire.tool(schemas.tool(tool)))));
  const toolsText = rememberFrozen((tools: readonly ToolDefinition[]) => tools.map(toolText).join(','));

  return ({ messages, tools, serverTools = [], outputSchema, toolChoice, onDelta }, defaults) => {
    checkServerTools(serverTools, target);
    if (noToolChoice) tools = toolsAllowedBy(toolChoice, tools);
    let offered = tools ? toolsText(tools) : '';
    for (const tool of serverTools) offered += `${offered && ','}${JSON.stringify(tool)}`;

    const takesFormat =
      outputSchema?.type === 'object' && (schemaFormat === 'always' || (schemaFormat === 'without-tools' && !offered));
    const format = takesFormat
      ? { name: 'answer', schema: schemas.output(outputSchema), strict: schemas.strict !== undefined }
      : undefined;
    if (outputSchema && !(format && schemaFormat === 'always')) messages = schemas.instruct(outputSchema, messages);

    const fields = wire.fields(onDelta !== undefined, format);
    for (const [name, value] of Object.entries(defaults ?? {})) fields[name] ??= value;
    const chosen = typeof toolChoice === 'object' ? wire.namedChoice(toolChoice.name) : toolChoice;
    // `auto` is every provider's default, and DeepSeek may refuse to be told so.
    fields.tool_choice = chosen === 'auto' ? undefined : (chosen ?? standingChoice(fields.tool_choice, messages));
    // Several providers refuse these where there is nothing to choose from, or no stream.
    if (!offered) fields.tool_choice = fields.parallel_tool_calls = undefined;
    if (!onDelta) fields.stream_options = undefined;
    if (whenForced && isForcing(fields.tool_choice)) Object.assign(fields, whenForced[target.api]);

    const head = `${JSON.stringify(fields).slice(0, -1)}${offered && `,"tools":[${offered}]`}`;
    return withHistory(`${head},"${wire.historyField}":[`, messages);
  };
}
