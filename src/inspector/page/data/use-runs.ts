import type { Fields, Run, RunChanges } from '../../protocol';
import { ask } from './ask';
import { useLoad } from './use-request';

const PAUSE_MS = 50;

/** The runs of the context's scope, the oldest first, kept up to date. */
export function useRuns(context: Fields): Run[] {
  const load = async (last?: RunChanges): Promise<RunChanges> => {
    const changes = await ask('changes', { since: last?.version ?? -1, context });
    return { ...changes, runs: merged(last?.runs ?? [], changes) };
  };
  return useLoad(load, [], () => PAUSE_MS).value?.runs ?? [];
}

function merged(runs: Run[], changes: RunChanges): Run[] {
  const byId = new Map(runs.map((run) => [run.id, run]));
  for (const run of changes.runs) {
    const steps = [...(byId.get(run.id)?.steps ?? [])];
    for (const step of run.steps) steps[step.index] = step;
    byId.set(run.id, { ...run, steps });
  }
  return changes.ids.flatMap((id) => byId.get(id) ?? []);
}
