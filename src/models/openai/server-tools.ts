import { UsageError } from '../../errors';
import type { ServerTool } from '../chat-model';
import type { Target } from '../target';

/** Kinds of tool that the provider hands back for the client to run. Nothing here would answer their calls. */
const CLIENT_SIDE = /^(function|custom|namespace|computer.*|local_shell|apply_patch)$/;

export function checkServerTools(tools: readonly ServerTool[], { provider, api }: Target): void {
  if (tools.length > 0 && api !== 'responses') {
    throw new UsageError(
      `serverTools need the Responses API, and this ${provider} model uses Chat Completions. ` +
        "Use an openai: model, or pass api: 'responses' to initChatModel if the provider has it.",
    );
  }
  for (const [index, tool] of tools.entries()) {
    if (typeof tool?.type === 'string' && !CLIENT_SIDE.test(tool.type)) continue;
    throw new UsageError(
      `serverTools[${index}] must be a tool that the provider runs itself, such as { type: 'web_search' }. ` +
        'Declare your own with @Tool.',
    );
  }
}
