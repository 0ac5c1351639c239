import { excerpt } from '../../json/excerpt';
import { toolMessage } from '../../messages/builders';
import { textOf } from '../../messages/content';
import { Command } from '../../runtime/command';
import { FEEDBACK } from '../../tools/call/feedback';
import { deniedIn, unapprovedNote } from '../log/denials';
import type { Round } from '../log/round';

const MAX_NOTES = 10;

export interface Ending {
  content: string;
  status: 'success' | 'error';
}

/**
 * What the model is told of a script: how it ended, and what the script may have kept to itself.
 * The log adds the calls that had effects.
 */
export function scriptResult({ content, status }: Ending, round: Round): Command {
  const notes = round.calls.flatMap(({ call, decision, note }) => {
    const text = decision?.approve && decision.args ? FEEDBACK.edited(decision.args) : note;
    return text ? `${call.name}: ${text}` : [];
  });
  const denied = deniedIn([...round.find({ open: false })].filter(({ within }) => within !== undefined));
  const parts = [
    content,
    errorsIn(round),
    unapprovedNote(denied),
    ...[...new Set(notes)].slice(0, MAX_NOTES),
    leftIn(round),
  ];
  const message = toolMessage({ content: parts.filter(Boolean).join('\n\n'), status });
  return new Command({ update: { messages: [message] } });
}

/** A script may swallow an error, or never await the call, and then report that all went well. */
function errorsIn({ calls }: Round): string | undefined {
  const errors = calls.filter(({ result }) => result?.message.status === 'error');
  if (errors.length === 0) return undefined;
  const { call, result } = errors[0];
  const first = `${excerpt(call.name, 80)} ${excerpt(JSON.stringify(call.args), 200)}`;
  const text = excerpt(textOf(result!.message.content), 300);
  return `Calls that gave an error: ${errors.length} of ${calls.length}. The first was ${first}: ${text}`;
}

function leftIn(round: Round): string | undefined {
  const left = [...round.find({ open: true })].filter(
    ({ progress }) => progress.shown && !progress.inner && !progress.mayHaveEffect,
  );
  if (left.length === 0) return undefined;
  const list = left.map(({ progress: { call } }) => `${call.name} ${JSON.stringify(call.args)}`).join(', ');
  return `These calls had to wait for somebody, and were not run, since the script ended first: ${excerpt(list, 2000)}`;
}
