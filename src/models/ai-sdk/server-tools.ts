import { UsageError } from '../../errors';
import type { ServerTool } from '../chat-model';

/** Kinds of tool that the provider hands back for the client to run. Nothing here would answer their calls. */
const CLIENT_SIDE = /^(function|custom|computer|text_editor|bash|memory|local_shell|apply_patch)(_|$)/;
const VERSION = /_\d{8}$/;

/**
 * Server tools as the AI SDK names them. Each is one of a provider package's `tools`, or is in the provider's own words.
 *
 * @param family The first part of the ids of the package's tools.
 */
export function providerTools(tools: readonly ServerTool[], family: string): object[] {
  return tools.map((tool, index) => {
    const { type = 'function', name, ...settings } = tool ?? {};
    const isMade = type === 'provider';
    const id = isMade ? String(settings.id) : `${family}.${type}`;
    const kind = id.slice(id.indexOf('.') + 1);
    if (CLIENT_SIDE.test(kind) || (family === 'anthropic' && !VERSION.test(kind))) {
      const example = family === 'anthropic' ? "{ type: 'web_search_20250305' }" : "one of its package's tools";
      throw new UsageError(
        `serverTools[${index}] must be a tool that the provider runs itself, such as ${example}. Declare your own with @Tool.`,
      );
    }
    const args = isMade ? settings.args : inCamelCase(settings);
    return { type: 'provider', id, name: name ?? kind.replace(VERSION, ''), args: args ?? {} };
  });
}

export function inCamelCase(fields: object): Record<string, unknown> {
  const given = Object.entries(fields).filter(([, value]) => value !== null);
  return Object.fromEntries(
    given.map(([key, value]) => [key.replace(/_(.)/g, (_, first) => first.toUpperCase()), value]),
  );
}
