import { setTimeout as sleep } from 'node:timers/promises';
import { onAbort } from '../async/abort';
import type { RunData } from '../storage/runs/run-address';
import type { RunStatus, RunTable } from '../storage/runs/run-table';

interface Wait {
  id: string;
  /** Gets no status if there is no such run. */
  offer(status: RunStatus | undefined): void;
}

/** Polls for all the runs that a process waits on with one query, and only while there is one. */
export class RunWatcher {
  private readonly waits = new Set<Wait>();
  private isPolling = false;

  constructor(
    private readonly table: Pick<RunTable<RunData>, 'statuses'>,
    private readonly pollMs: number,
  ) {}

  /** Gives the first status that passes the test, or nothing if the run is gone. It outlasts outages of the database. */
  until(id: string, test: (status: RunStatus) => boolean, signal: AbortSignal): Promise<RunStatus | undefined> {
    return new Promise((resolve, reject) => {
      const wait: Wait = {
        id,
        offer: (status) => {
          if (status && !test(status)) return;
          this.waits.delete(wait);
          unlink();
          resolve(status);
        },
      };
      this.waits.add(wait);
      const unlink = onAbort(signal, () => (this.waits.delete(wait), reject(signal.reason)));
      if (!this.isPolling) void this.poll();
    });
  }

  private async poll(): Promise<void> {
    this.isPolling = true;
    for (await sleep(this.pollMs); this.waits.size > 0; await sleep(this.pollMs)) {
      const waits = [...this.waits];
      const statuses = await this.table.statuses(waits.map(({ id }) => id)).catch(() => undefined);
      const byId = new Map(statuses?.map((status) => [status.id, status]));
      if (statuses) for (const wait of waits) wait.offer(byId.get(wait.id));
    }
    this.isPolling = false;
  }
}
