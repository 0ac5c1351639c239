import { isDeepStrictEqual } from 'node:util';
import { UsageError } from '../errors';
import type { ToolCall } from '../messages/message';
import type { ToolRuntime } from '../runtime/tool-runtime';
import type { Checked } from '../schema';
import { CallLife } from './call-runtime';
import type { Environment } from './environment';
import type { ScannedTool } from './scan/scanned-tool';

type Args = Record<string, unknown>;

/** Repairs and validates a call's arguments, with the keys that come from the context filled in. */
export function checkArguments(
  tool: ScannedTool,
  call: Pick<ToolCall, 'args' | 'respelled'>,
  context: ToolRuntime['context'],
): Checked<Args> | Promise<Checked<Args>> {
  const { fromContext } = tool;
  const missing = fromContext?.optional === false && fromContext.keys.find((key) => context[key] === undefined);
  if (missing) {
    throw new UsageError(
      `${tool.definition.name} needs "${missing}" from the context, which lacks it. ` +
        `Pass { context: { ${missing} } }, or add optional: true beside fromContext.`,
    );
  }
  const hidden = fromContext && Object.fromEntries(fromContext.keys.map((key) => [key, context[key]]));
  return tool.schema.check(call.args, { hidden, respelled: call.respelled }) as Checked<Args> | Promise<Checked<Args>>;
}

/** The tools that the model may see now, in their order. */
export async function enabledTools(tools: readonly ScannedTool[], environment: Environment): Promise<ScannedTool[]> {
  const life = new CallLife(environment);
  try {
    const guarded = tools.filter((tool) => tool.options.enabled);
    const asked = guarded.map(async (tool) => tool.options.enabled!.call(tool.instance(), life.runtime));
    const answers = asked.length > 0 ? await life.within(Promise.all(asked)) : [];
    const disabled = new Set(guarded.filter((_, index) => !answers[index]));
    return tools.filter((tool) => !disabled.has(tool));
  } finally {
    life.end();
  }
}

/** Compares after repair and defaults, so that another spelling of the same call does not get through. */
export async function isAmong(
  earlier: readonly ToolCall[],
  tool: ScannedTool,
  { checked, context }: { checked: Checked<Args> & { ok: true }; context: ToolRuntime['context'] },
): Promise<boolean> {
  for (const call of earlier.filter(({ name }) => name === tool.definition.name)) {
    const other = await checkArguments(tool, call, context);
    if (!other.ok) continue;
    if (isDeepStrictEqual(other.value, checked.value) || isDeepStrictEqual(other.repaired, checked.repaired))
      return true;
  }
  return false;
}
