import type { Worker } from './worker';

const MAX_IDLE_MS = 60_000;

/** The processes that wait for another job, the longest waiting first. */
export class IdleWorkers {
  private readonly timers = new Map<Worker, NodeJS.Timeout>();

  constructor(private readonly capacity: number) {}

  /** The latest one that runs this program, so that those which a burst left over expire. */
  take(source: string): Worker | undefined {
    const worker = [...this.timers.keys()].findLast((idle) => idle.source === source);
    if (worker) this.remove(worker).hold(true);
    return worker;
  }

  keep(worker: Worker): void {
    worker.hold(false);
    this.timers.set(worker, setTimeout(() => this.remove(worker).kill(), MAX_IDLE_MS).unref());
    const [oldest] = this.timers.keys();
    if (this.timers.size > this.capacity) void this.remove(oldest).kill();
  }

  private remove(worker: Worker): Worker {
    clearTimeout(this.timers.get(worker));
    this.timers.delete(worker);
    return worker;
  }
}
