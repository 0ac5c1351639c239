import type { Message } from '../../messages/message';
import type { CallDetails, ThreadDetails } from '../../messages/thread-details';
import type { Conversation } from './conversation';
import type { Round } from './round';

/** @param messages The conversation's own, with their ids. */
export function detailsOf({ rounds, turns }: Conversation, messages: readonly Message[]): ThreadDetails {
  const idAt = (place: number): string => (messages[place] as { id?: string } | undefined)?.id ?? '';
  return {
    calls: new Map(rounds.map((round) => [idAt(round.at), callsOf(round)])),
    turns: new Map(
      turns.map(({ messageAt, regenerations, unfinished, isDirect, round }) => [
        idAt(messageAt),
        { regenerations, ending: isDirect && round ? { text: round.directOutput(), reasoning: '' } : unfinished },
      ]),
    ),
  };
}

/** In the order in which a stream tells of them: the reply's own calls first. */
function callsOf(round: Round): CallDetails[] {
  const [own, others]: CallDetails[][] = [[], []];
  for (const { id, within, progress } of round.find({ open: false })) {
    const { call, hosted, decision, externalResult: answer, result, waiting } = progress;
    const { approval, external } = (round.hasPaused && progress.asked) || {};
    const waitsFor = waiting?.kind === 'inner' ? undefined : waiting?.kind;
    const details = { id, name: call.name, args: call.args, within, asked: { approval, external }, waitsFor };
    const line = !within && !hosted ? own : approval || external ? others : undefined;
    line?.push({ ...details, decision, answer, result: result?.message });
  }
  return [...own, ...others];
}
