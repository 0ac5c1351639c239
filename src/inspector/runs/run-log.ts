import { EventEmitter, once } from 'node:events';
import { isDeepStrictEqual } from 'node:util';
import type { RunChanges } from '../protocol';
import { Refusal } from '../refusal';
import { Recording } from './recording';
import type { Ending, Origin, SavedRun } from './recording';

const MAX_RUNS = 100;
const MAX_CHARS = 32_000_000;
const MAX_RUNNING = 8;
/** A request for changes is answered after this long even if there are none. */
const WAIT_MS = 20_000;

type Work = (recording: Recording) => Promise<Ending>;

/** Starts runs, keeps the latest ones, and tells the page what has changed. */
export class RunLog {
  private readonly recordings: Recording[] = [];
  private readonly running = new Set<Promise<void>>();
  private readonly events = new EventEmitter().setMaxListeners(0);
  /** It starts above every version of the log that this one replaces. */
  private version = Date.now() * 1000;
  private isClosed = false;

  /** Gives the run's id at once. The work goes on whether or not a page watches it. */
  start(origin: Origin, work: Work): string {
    this.checkRoom();
    const recording = new Recording(origin, () => this.nextVersion());
    this.recordings.push(recording);
    return this.perform(recording, work);
  }

  /** Goes on with a run that has paused. */
  goOn(recording: Recording, work: Work): string {
    this.checkRoom();
    recording.reopen();
    return this.perform(recording, work);
  }

  ofScope(scope: readonly string[]): Recording[] {
    return this.recordings.filter(({ origin }) => isDeepStrictEqual(origin.scope, scope));
  }

  find(id: string, scope: readonly string[]): Recording | undefined {
    return this.ofScope(scope).find(({ run }) => run.id === id);
  }

  async changes(since: number, scope: readonly string[]): Promise<RunChanges> {
    if (since === this.version) {
      await once(this.events, 'change', { signal: AbortSignal.timeout(WAIT_MS) }).catch(() => {});
    }
    const recordings = this.ofScope(scope);
    return {
      version: this.version,
      ids: recordings.map(({ run }) => run.id),
      runs: recordings.filter(({ version }) => version > since).map((changed) => changed.changedSince(since)),
    };
  }

  /** Refuses new runs, and gives all of them once those under way have ended. */
  async retire(): Promise<SavedRun[]> {
    this.isClosed = true;
    await Promise.all(this.running);
    return this.recordings.map(({ origin, run }) => ({ origin, run }));
  }

  restore(saved: SavedRun[]): void {
    this.recordings.push(...saved.map(({ origin, run }) => new Recording(origin, () => this.nextVersion(), run)));
  }

  async close(): Promise<void> {
    this.recordings.filter(({ isRunning }) => isRunning).forEach((recording) => recording.stop());
    await this.retire();
  }

  private checkRoom(): void {
    if (this.isClosed) throw new Refusal(409, 'The inspector is reloading or closing, so nothing was run.');
    if (this.running.size >= MAX_RUNNING) throw new Refusal(429, `${MAX_RUNNING} runs are under way. Stop one first.`);
  }

  private perform(recording: Recording, work: Work): string {
    const done = work(recording)
      .catch((error: unknown): Ending => {
        return recording.signal.aborted
          ? { status: 'cancelled' }
          : { status: 'failed', error: recording.keepFailure(error) };
      })
      .then((ending) => {
        recording.end(ending);
        this.running.delete(done);
        this.forgetOldest(recording);
      });
    this.running.add(done);
    return recording.run.id;
  }

  private nextVersion(): number {
    this.events.emit('change');
    return ++this.version;
  }

  private forgetOldest(latest: Recording): void {
    const { recordings } = this;
    for (const oldest of recordings.filter((recording) => !recording.isRunning && recording !== latest)) {
      if (recordings.length <= MAX_RUNS && recordings.reduce((sum, { size }) => sum + size, 0) <= MAX_CHARS) return;
      recordings.splice(recordings.indexOf(oldest), 1);
    }
  }
}
