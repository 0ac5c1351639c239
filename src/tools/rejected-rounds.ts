import { isDeepStrictEqual } from 'node:util';
import type { Message } from '../messages/message';
import type { Answered } from './call/outcome';

const MOST_KEPT = 1000;

/** The calls of one assistant message, for one caller. */
interface Round {
  messages: readonly Message[];
  context: unknown;
  scope: readonly string[];
}

/** By the place of each call that must not run again. */
type Results = Pick<Answered, 'message' | 'update'>[];

/** Keeps what the calls of a `ToolNode` gave when it rejected, for the graph that tries it again. */
export class RejectedRounds {
  private readonly kept: { round: Round; results: Results }[] = [];

  keep(round: Round, results: Results): void {
    if (results.length === 0) return;
    this.kept.push({ round: { ...round, messages: [...round.messages] }, results });
    if (this.kept.length > MOST_KEPT) this.kept.shift();
  }

  take(round: Round): Results {
    const place = this.kept.findIndex((kept) => isSame(kept.round, round));
    return place < 0 ? [] : this.kept.splice(place, 1)[0].results;
  }
}

/** A checkpoint gives copies of the messages. Two users' copies may be equal, so then the context must be too. */
function isSame(a: Round, b: Round): boolean {
  if (a.messages.length !== b.messages.length || !isDeepStrictEqual(a.scope, b.scope)) return false;
  if (a.messages.at(-1) === b.messages.at(-1)) return true;
  return JSON.stringify(a.messages.at(-1)) === JSON.stringify(b.messages.at(-1)) && isDeepStrictEqual(a, b);
}
