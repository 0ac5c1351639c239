import { isDeepStrictEqual } from 'node:util';
import type { Awaitable } from '../../async/promises';
import { UsageError } from '../../errors';
import type { ToolCall } from '../../messages/message';
import { toToolCall } from '../../messages/tool-call';
import type { ToolRuntime } from '../../runtime/tool-runtime';
import type { Checked } from '../../schema';
import type { Environment } from '../environment';
import type { ScannedTool } from '../scan/scanned-tool';
import { ActiveCall } from './active-call';
import type { Approval } from './call-request';
import { invalidArguments, unreadableCall } from './feedback';

type Args = Record<string, unknown>;
type Context = ToolRuntime['context'];

type ValidArguments = Checked<Args> & { ok: true };

/** Repairs and validates a call's arguments, with the keys that come from the context filled in. */
export function checkArguments(
  tool: ScannedTool,
  call: Pick<ToolCall, 'args' | 'respelled'>,
  context: Context,
): Awaitable<Checked<Args>> {
  const { fromContext } = tool;
  const missing = fromContext?.optional === false && fromContext.keys.find((key) => context[key] === undefined);
  if (missing) {
    throw new UsageError(
      `${tool.definition.name} needs "${missing}" from the context, which lacks it. ` +
        `Pass { context: { ${missing} } }, or add optional: true beside fromContext.`,
    );
  }
  const hidden = fromContext && Object.fromEntries(fromContext.keys.map((key) => [key, context[key]]));
  return tool.schema.check(call.args, { hidden, respelled: call.respelled }) as Awaitable<Checked<Args>>;
}

/** Checks arguments that the application gave, and throws `ToolInputError` if they are invalid. */
export async function validArguments(tool: ScannedTool, args: unknown, context: Context): Promise<ValidArguments> {
  const call = toToolCall({ name: tool.definition.name, args });
  if (call.problem !== undefined) throw unreadableCall(call.name, call.problem);
  const checked = await checkArguments(tool, call, context);
  if (!checked.ok) throw invalidArguments(call.name, checked.problems);
  return checked;
}

/** The defaults that an approver is not shown, to be kept while the call waits. */
export function unshownDefaults(checked: ValidArguments, shown: Args): Approval['defaults'] {
  return Object.fromEntries(checked.defaultsBeyond(shown).map(({ path, text }) => [path, text]));
}

/** Gives the arguments the defaults that they had when they were shown. Says whether it could. */
export function restoreDefaults(checked: ValidArguments, approval: Approval | undefined): boolean {
  if (!approval?.defaults) return true;
  const [kept, today] = [new Map(Object.entries(approval.defaults)), checked.defaultsBeyond(approval.shown)];
  return (
    today.length === kept.size &&
    today.every(({ path, text, replace }) => kept.has(path) && (kept.get(path) === text || replace(kept.get(path)!)))
  );
}

export function isGuarded(tool: ScannedTool, { visible }: Pick<Environment, 'visible'>): boolean {
  return tool.options.enabled !== undefined || (visible !== undefined && !tool.isBuiltIn);
}

export async function isEnabled(call: ActiveCall): Promise<boolean> {
  const { definition, owner, method, options, isBuiltIn } = call.tool!;
  const { visible, context } = call.request.environment;
  if (visible && !isBuiltIn && !(await visible({ name: definition.name, toolkit: owner, method }, context)))
    return false;
  return !options.enabled || options.enabled.call(await call.toolkit(), call.runtime);
}

/** The tools that the model may see now, in their order. */
export async function enabledTools(tools: readonly ScannedTool[], environment: Environment): Promise<ScannedTool[]> {
  const ask = async (tool: ScannedTool): Promise<boolean> => {
    const call = new ActiveCall({
      call: { id: '', name: tool.definition.name, args: {} },
      tools: { find: () => tool, offered: async () => [] },
      environment,
      idempotencyKey: () => '',
      unknownCalls: [],
      canWait: false,
    });
    try {
      return await call.within(isEnabled(call));
    } finally {
      call.end();
    }
  };
  const answers = await Promise.all(tools.map((tool) => !isGuarded(tool, environment) || ask(tool)));
  return tools.filter((_, index) => answers[index]);
}

/**
 * Compares after repair and defaults, so that another spelling of the same call does not get through. The earlier
 * calls are known as they came, so one that middleware has changed is compared in both forms.
 */
export async function repeatsUnknown(
  { tool, request, original }: ActiveCall,
  checked: ValidArguments,
): Promise<boolean> {
  const check = (call: ToolCall): Awaitable<Checked<Args>> => checkArguments(tool!, call, request.environment.context);
  const forms = original === request.call ? [checked] : [checked, await check(original)];
  for (const call of request.unknownCalls.filter(({ name }) => name === original.name || name === request.call.name)) {
    const other = await check(call);
    const isSame = (form: Checked<Args>): boolean =>
      form.ok &&
      other.ok &&
      (isDeepStrictEqual(other.value, form.value) || isDeepStrictEqual(other.repaired, form.repaired));
    if (forms.some(isSame) || isDeepStrictEqual(call.args, original.args)) return true;
  }
  return false;
}
