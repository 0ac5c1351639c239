import { Int } from '../../decorators/value-options';
import { ToolException } from '../../errors';
import { headOf } from '../../json/excerpt';
import { textOf } from '../../messages/content';
import { modelKeyOf, tokenLimitOf } from '../loop/fitting';
import { handleOf } from '../window/model-window';
import type { BuiltInSpec } from './built-in-tool';

const MAX_PAGE = 20_000;
const AROUND_MATCH = 120;

/** Reads a result or a message that was cut or cleared. A handle is looked up in this conversation alone. */
export const READ_RESULT: BuiltInSpec<{ handle: string; offset?: number; query?: string }> = {
  name: 'read_result',
  description: 'Read or search a tool result that was truncated or cleared.',
  args: {
    handle: { description: 'The handle given with the result' },
    offset: { description: 'The character to start at', type: () => Int, minimum: 0, optional: true },
    query: {
      description: 'Exact text to look for in the whole result, in any letter case',
      maxLength: 500,
      optional: true,
    },
  },
  run({ handle, offset = 0, query }, { run }) {
    const { transcript, sight } = run.conversation;
    const index = transcript.messages.findLastIndex((message, at) =>
      message.role === 'tool' ? message.toolCallId === handle : message.role === 'user' && handleOf(at) === handle,
    );
    const result = transcript.messages[index];
    if (!result || sight.withheld.get(modelKeyOf(run.model.info))?.text.includes(index))
      throw new ToolException('This conversation has no result with that handle.');
    const text = textOf(result.content);
    if (offset > text.length) throw new ToolException(`The result has only ${text.length} characters.`);
    const size = Math.max(2, Math.min(run.agent.maxResultChars, MAX_PAGE, tokenLimitOf(run)));
    return query ? matches(text, query, size) : page(text, offset, size);
  },
};

function page(text: string, offset: number, size: number): string {
  const shown = headOf(text.slice(offset, offset + size + 1), size).toWellFormed();
  const end = offset + shown.length;
  const next = end < text.length ? `The next page starts at offset ${end}.` : 'This is the end.';
  return `[Characters ${offset} to ${end} of ${text.length}. ${next}]\n${shown}`;
}

function matches(text: string, query: string, size: number): string {
  const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'gi');
  const lines: string[] = [];
  let used = 0;
  let shownUpTo = 0;
  let left = 0;
  for (const { index } of text.matchAll(pattern)) {
    if (index + query.length <= shownUpTo) continue;
    if (used >= size) left++;
    else {
      const start = Math.max(0, index - AROUND_MATCH);
      shownUpTo = index + query.length + AROUND_MATCH;
      lines.push(`[offset ${start}] ${text.slice(start, shownUpTo).toWellFormed()}`);
      used += lines.at(-1)!.length;
    }
  }
  if (left > 0) lines.push(`[${left} more matches. Use a longer query, or read on by offset.]`);
  return lines.join('\n') || 'No match.';
}
