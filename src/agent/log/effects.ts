import { excerpt } from '../../json/excerpt';
import type { ServerToolCall, ToolCall, ToolMessage } from '../../messages/message';
import { toToolCall } from '../../messages/tool-call';

/** A call of a tool that is not read-only, whose method started. */
export interface Effect extends Pick<ToolCall, 'name' | 'args'> {
  status: 'succeeded' | 'failed' | 'has an unknown outcome';
}

/** The characters of each call's arguments that a list of effects shows, unless room is short. */
export const FULL_DETAIL = 300;
/** Enough for an id. */
export const LEAST_DETAIL = 40;
/** The calls inside one call share about this many. */
const INNER_DETAIL = 20_000;

export function effectOf({ name, args }: Pick<ToolCall, 'name' | 'args'>, result: ToolMessage | undefined): Effect {
  if (!result || result.outcome) return { name, args, status: 'has an unknown outcome' };
  return { name, args, status: result.status === 'success' ? 'succeeded' : 'failed' };
}

/** Of a call that the provider ran. Its own searches change nothing, and one that was approved counts as its request. */
export function serverEffects({ id, type, details }: ServerToolCall): Effect[] {
  if (/^(web|file|tool)_(search|fetch)|^mcp_list_tools$/.test(type) || details.approval_request_id) return [];
  const { name, args } = toToolCall({
    id,
    name: String(details.name ?? type),
    args: details.arguments ?? details.input,
  });
  return [{ name, args, status: details.error || details.isError ? 'failed' : 'succeeded' }];
}

/** Tells the model what ran: a line for each tool and status. At a `detail` of 0 it only counts. */
export function listEffects(heading: string, effects: readonly Effect[], detail = FULL_DETAIL): string | undefined {
  if (effects.length === 0) return undefined;
  const groups = new Map<string, Effect[]>();
  for (const effect of effects) {
    const label = `${effect.name} ${effect.status}`;
    if (!groups.get(label)?.push(effect)) groups.set(label, [effect]);
  }
  const lines = [...groups].map(([label, group]) => {
    const count = group.length > 1 ? ` (${group.length} calls)` : '';
    return `- ${label}${count}${detail > 0 ? `: ${group.map(({ args }) => brief(args, detail)).join(' ')}` : ''}`;
  });
  return [heading, ...lines].join('\n');
}

export function innerEffectsNote(effects: readonly Effect[], detail = FULL_DETAIL): string | undefined {
  const share = Math.max(LEAST_DETAIL, Math.floor(INNER_DETAIL / effects.length));
  return listEffects('These calls ran inside it. Do not repeat them:', effects, Math.min(detail, share));
}

/** Long values are shortened first, so that an id after a long text still shows. */
function brief(args: Effect['args'], length: number): string {
  const whole = JSON.stringify(args);
  if (whole.length <= length) return whole;
  const share = Math.max(12, Math.floor(length / (Object.keys(args).length + 1)));
  const pairs = Object.entries(args).map(([key, value]) => `${JSON.stringify(key)}:${JSON.stringify(value)}`);
  const shortestFirst = pairs.sort((a, b) => a.length - b.length);
  return `{${excerpt(shortestFirst.map((pair) => excerpt(pair, share + pair.indexOf(':'))).join(','), length)}}`;
}
