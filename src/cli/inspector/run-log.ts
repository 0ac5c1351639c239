import { EventEmitter, once } from 'node:events';
import type { Run, RunChanges } from './protocol';
import { Recording } from './recording';
import type { Ending } from './recording';
import { Refusal } from './refusal';

const MAX_RUNS = 100;
const MAX_CHARS = 32_000_000;
const MAX_RUNNING = 8;
/** A request for changes is answered after this long even if there are none. */
const WAIT_MS = 20_000;

/** Starts runs, keeps the latest ones, and tells the page what has changed. */
export class RunLog {
  private readonly recordings: Recording[] = [];
  private readonly running = new Set<Promise<void>>();
  private readonly events = new EventEmitter().setMaxListeners(0);
  private version = 0;
  private isClosed = false;

  /** Gives the run's id at once. The work goes on whether or not a page watches it. */
  start(heading: Pick<Run, 'title' | 'thread'>, work: (recording: Recording) => Promise<Ending>): string {
    if (this.isClosed) throw new Refusal(503, 'The inspector is closing.');
    if (this.running.size >= MAX_RUNNING) throw new Refusal(429, `${MAX_RUNNING} runs are under way. Stop one first.`);
    const recording = new Recording(heading, () => this.nextVersion());
    this.recordings.push(recording);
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

  find(id: string): Recording | undefined {
    return this.recordings.find(({ run }) => run.id === id);
  }

  ofThread(threadId: string): Recording[] {
    return this.recordings.filter(({ run }) => run.thread?.id === threadId);
  }

  async changes(since: number): Promise<RunChanges> {
    if (since === this.version) {
      await once(this.events, 'change', { signal: AbortSignal.timeout(WAIT_MS) }).catch(() => {});
    }
    return {
      version: this.version,
      ids: this.recordings.map(({ run }) => run.id),
      runs: this.recordings.filter(({ version }) => version > since).map((changed) => changed.changedSince(since)),
    };
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.recordings.filter(({ isRunning }) => isRunning).forEach((recording) => recording.stop());
    await Promise.all(this.running);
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
