import { useEffect, useState } from 'react';
import type { Failure, Run, RunChanges } from '../../protocol';
import { ask } from './ask';

const PAUSE_MS = 50;
const RETRY_MS = 2000;

/** The server's runs, the oldest first, kept up to date. */
export function useRuns(): { runs: Run[]; error?: Failure } {
  const [state, setState] = useState<{ runs: Run[]; error?: Failure }>({ runs: [] });
  useEffect(() => {
    let isWatching = true;
    async function watch(since: number): Promise<void> {
      if (!isWatching) return;
      try {
        const changes = await ask('changes', { since });
        setState(({ runs }) => ({ runs: merged(runs, changes) }));
        setTimeout(watch, PAUSE_MS, changes.version);
      } catch (error) {
        setState(({ runs }) => ({ runs, error: error as Failure }));
        setTimeout(watch, RETRY_MS, -1);
      }
    }
    void watch(-1);
    return () => void (isWatching = false);
  }, []);
  return state;
}

function merged(runs: Run[], changes: RunChanges): Run[] {
  const byId = new Map(runs.map((run) => [run.id, run]));
  for (const run of changes.runs) {
    const steps = [...(byId.get(run.id)?.steps ?? [])];
    for (const step of run.steps) steps[step.index] = step;
    byId.set(run.id, { ...run, steps });
  }
  return changes.ids.map((id) => byId.get(id)!);
}
