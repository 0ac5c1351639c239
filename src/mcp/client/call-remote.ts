import type { CallToolResult, Progress } from '@modelcontextprotocol/client';
import { textOf, ToolException, toolResult, UnknownOutcomeException, UsageError } from '../../index';
import type { ToolResult, ToolRuntime } from '../../index';
import { LONGEST_TIMER_MS } from '../../async/timer-limit';
import { clientSdk } from '../sdk';
import type { Link } from './link';
import { ANSWER_TOO_LARGE } from './message-reader';
import type { McpTool } from './options';
import { contentOf } from './remote-result';
import { ANSWER_LOST } from './transport';

/** The statuses that are given before a call starts. Others, such as 408 and 499, may come after it. */
const REFUSALS = [401, 403, 404, 413, 429];

interface RemoteCall {
  tool: McpTool;
  args: Record<string, unknown>;
  runtime: ToolRuntime;
  onError(error: unknown): void;
}

/** Runs a tool on its server. Whatever goes wrong there becomes a `ToolException`, with a text for the model. */
export async function callRemote(link: Link, { tool, args, runtime, onError }: RemoteCall): Promise<ToolResult> {
  const { signal, streamWriter } = runtime;
  const onprogress = ({ progress, total, message }: Progress): void => streamWriter({ progress, total, message });
  // With its output schema, the SDK would report a call that has had its effect as a failed one.
  const toolDefinition = { ...tool, outputSchema: undefined };
  // The pipeline's `timeoutMs` ends a call through its signal, so the SDK's own limit of a minute is put out of reach.
  const options = { signal, onprogress, toolDefinition, timeout: LONGEST_TIMER_MS };
  let wasSent = false;
  let result: CallToolResult;
  try {
    result = await link.use((client) => {
      wasSent = true;
      return client.callTool({ name: tool.name, arguments: args }, options);
    });
  } catch (cause) {
    if (signal.aborted || cause instanceof UsageError) throw cause;
    if (cause instanceof clientSdk().ProtocolError && cause.code === ANSWER_TOO_LARGE) {
      throw new UnknownOutcomeException(`The tool ran. ${cause.message} Ask for less at a time.`, { cause });
    }
    if (cause instanceof clientSdk().ProtocolError && cause.code !== ANSWER_LOST) {
      throw new ToolException(cause.message, { cause });
    }
    // The text of a transport's error may hold addresses, or a page from a proxy.
    onError(cause);
    throw failureOf(cause, wasSent);
  }

  const content = contentOf(result);
  if (result.isError) throw new ToolException(textOf(content) || 'The tool failed, and gave no reason.');
  const isPlain = result.content.every((block) => block.type === 'text');
  return toolResult({ content: isPlain ? textOf(content) || undefined : content, artifact: result.structuredContent });
}

function failureOf(cause: unknown, wasSent: boolean): ToolException {
  if (cause instanceof clientSdk().SdkHttpError && REFUSALS.includes(cause.status)) {
    return new ToolException(`The call was not run: the tool's server refused it with status ${cause.status}.`, {
      cause,
    });
  }
  if (!wasSent) return new ToolException("The call was not run: the tool's server cannot be reached.", { cause });
  return new UnknownOutcomeException("The tool's server gave no answer.", { cause });
}
