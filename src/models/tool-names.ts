import type { ToolDefinition } from '../messages/tool-definition';

const PLAIN = /^[\w-]*$/;
/** A name with what a server's parser leaves round it: a namespace, quotes, a counter, brackets or a special token. */
const WRAPPED =
  /^[\s"']*(?:(?:functions?|default_api|tools?|call)[.:=/])*([\w-]+)(?::\d+|\(\))?[\s"'>]*(?:<[|｜/][^]*)?$/;

/** The name that the model meant. One that is merely like a tool's stays as it is. */
export function meantName(written: string, tools: readonly ToolDefinition[] | undefined): string {
  if (PLAIN.test(written) || tools?.some(({ name }) => name === written)) return written;
  return WRAPPED.exec(written)?.[1] ?? written;
}
