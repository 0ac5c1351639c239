import type { ModelSetup } from './chat-model';

const CODE = /```[^]*?(?:```|$)|`[^`\n]*`/g;

/** The ways in which chat templates write a call. Each captures the tool's name. */
const FORMS = [
  /"name"\s*:\s*"(?:functions\.)?([\w-]+)"\s*,\s*"(?:arguments|parameters|args|input)"\s*:/g,
  /\{\s*"name"\s*:\s*"([\w-]+)"\s*\}\s*<\/tool_call>/g,
  /(?:<[|｜]?tool[_▁](?:call|sep)[^<>\s]{0,12}>|\[TOOL_CALLS\])\s*\[?(?:functions\.|call:)?([\w-]+)/g,
  /(?:<function=|invoke name="|to=functions\.)([\w-]+)/g,
  /^\s*\[([\w-]+)\((?=[^]*\)\]\s*$)/g,
];
/** A call whose arguments stand before its name. */
const ARGUMENTS_FIRST = /\{\s*"(?:arguments|parameters)"\s*:\s*\{/;
const NAME_LAST = /\}\s*,\s*"name"\s*:\s*"([\w-]+)"\s*\}/g;

/** The offered tool that an answer calls in its text, if any. Code and structured output only quote a call. */
export function toolCalledInText(answer: string, { tools, outputSchema }: ModelSetup): string | undefined {
  if (!tools?.length || !/[<[{]/.test(answer)) return undefined;
  if (outputSchema && /^\s*(\{|\[\s*["{[])/.test(answer)) return undefined;
  const text = answer.replace(CODE, ' ');
  const forms = ARGUMENTS_FIRST.test(text) ? [...FORMS, NAME_LAST] : FORMS;
  const called = new Set(forms.flatMap((form) => Array.from(text.matchAll(form), (found) => found[1])));
  return called.size > 0 ? tools.find(({ name }) => called.has(name))?.name : undefined;
}
