import { StateConflictError, UsageError } from '../../errors';
import { jsonProblem } from '../../json/plain-json';
import { applyUpdates, describeRejections, initialState, writesOf } from '../../runtime/state';
import type { StateValues } from '../../runtime/state';
import type { EntryOf } from '../log/records';
import type { Round } from '../log/round';
import { changesOf } from '../log/state-changes';
import type { Change } from '../log/state-changes';
import type { Run } from './run';

type OnProblem = (key: string, error: unknown) => void;

/** What writes `values` over `base`. A thread leaves out, and reports, a value that it cannot store. */
export function changesFor({ journal }: Run, base: StateValues, values: object, onProblem?: OnProblem): Change[] {
  return Object.entries(values).flatMap(([key, value]): Change[] => {
    if (!journal.root.thread) return [{ path: [key], set: value }];
    try {
      return changesOf([key], Object.hasOwn(base, key) ? base[key] : undefined, value);
    } catch (error) {
      onProblem?.(key, error);
      return [];
    }
  });
}

/** The values of a run's `state` option. */
export function givenState({ journal }: Run, state: object | undefined): StateValues {
  if (!state) return {};
  const given = Object.fromEntries(writesOf(state));
  const problem = journal.root.thread && jsonProblem(given, 'state');
  if (problem) throw new UsageError(`Stored state must be JSON, but ${problem}.`);
  return given;
}

/** The caller's values, and the defaults that are not stored yet: one such as a fresh id must not come out otherwise later. */
export function openingChanges(run: Run, base: StateValues, given: StateValues): Change[] {
  const missing = Object.entries(run.agent.fields).filter(([key]) => !Object.hasOwn(base, key));
  const values = missing.length > 0 ? { ...initialState(Object.fromEntries(missing)), ...given } : given;
  return changesFor(run, base, values);
}

/** A thread of format 1 holds updates. They go through today's reducers once, and what comes out is stored. */
export async function replayState(run: Run, given: StateValues = {}): Promise<void> {
  const { conversation, journal, agent } = run;
  if (!conversation.state.needsReplay) return;
  const { values, failures } = conversation.state.replay(agent.fields);
  const repairs = Object.fromEntries(Object.entries(given).filter(([key]) => failures.has(key)));
  const changes = changesFor(run, {}, { ...values, ...repairs }, (key, error) => failures.set(key, error));
  for (const [key, cause] of failures) {
    if (Object.hasOwn(given, key)) continue;
    throw new StateConflictError(
      `This thread was stored by toolwright 0.1 as updates, and those of "${key}" cannot be replayed ` +
        `(${Object(cause).message ?? cause}). Run it once with the reducer that it had then, or pass state: { ${key} }.`,
      conversation.messages(),
      { cause, usage: conversation.turn!.usage },
    );
  }
  await journal.append({ type: 'state', changes, replayed: true });
}

/** Puts a round's updates through the reducers. `cause` is what the first of them that failed threw. */
export async function roundEntry(run: Run, round: Round): Promise<{ entry: EntryOf<'round'>; cause: unknown }> {
  await replayState(run);
  const { conversation, agent } = run;
  const updates = round.updates();
  const list = updates.map(({ update }) => update);
  const applied = applyUpdates(agent.fields, conversation.state.read(agent.fields), list);
  const written = Object.fromEntries(applied.written.map((key) => [key, applied.state[key]]));
  const changes = changesFor(run, conversation.state.stored, written, (key, error) => {
    applied.cause ??= error;
    list.forEach((update, index) => key in update && applied.rejected.push({ index, key, reason: 'reducer' }));
  });
  const rejected = applied.rejected.map((write) => ({ ...write, index: updates[write.index].index }));
  return { entry: { type: 'round', step: round.step, rejected, changes }, cause: applied.cause };
}

export async function closeRound(run: Run, round: Round): Promise<void> {
  const { conversation, journal } = run;
  const { entry, cause } = await roundEntry(run, round);
  await journal.append(entry);
  if (entry.rejected.length === 0) return;
  const { usage } = conversation.turn!;
  throw new StateConflictError(describeRejections(entry.rejected, cause), conversation.messages(), { cause, usage });
}
