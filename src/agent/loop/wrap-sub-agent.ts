import type { ActiveCall } from '../../tools/call/active-call';
import { withNotes } from '../../tools/call/feedback';
import type { Outcome } from '../../tools/call/outcome';
import { wrapCall } from '../../tools/call/wrap-call';
import type { Stages } from '../../tools/call/wrap-call';
import { innerEffectsNote } from '../log/effects';
import { innerEffects } from '../log/round';
import type { CallProgress } from '../log/round';

/**
 * The log lists a sub-agent's calls below its result, and their arguments may hold what `wrapToolCall` is there to mask.
 * So the list goes through the middleware with the result. If it comes back as it was, it is left to the log.
 */
export async function wrapSubAgent(active: ActiveCall, stages: Stages, progress: CallProgress): Promise<Outcome> {
  let list: string | undefined;
  const outcome = await wrapCall(active, async (pass) => {
    const inner = await stages(pass);
    list = innerEffectsNote(innerEffects(progress));
    return inner.kind === 'answered' ? { ...inner, message: withNotes(inner.message, [list]) } : inner;
  });
  if (!list || outcome.kind !== 'answered') return outcome;
  const { message } = outcome;
  const note = `\n\n${list}`;
  if (typeof message.content !== 'string' || !message.content.includes(note)) return { ...outcome, isMasked: true };
  return { ...outcome, message: { ...message, content: message.content.replace(note, '') } };
}
