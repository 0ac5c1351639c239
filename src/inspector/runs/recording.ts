import { randomUUID } from 'node:crypto';
import type { Content } from '../../index';
import { headOf } from '../../json/excerpt';
import type { Change, Failure, Fields, Run, Step } from '../protocol';
import { failureOf } from '../show';

const MAX_STEPS = 1000;
const MAX_TEXT_CHARS = 2_000_000;
const MAX_RUN_CHARS = 8_000_000;
/** What is still kept of each text once the run has used up its room. */
const MIN_TEXT_CHARS = 100;

export type Ending = Pick<Run, 'status' | 'error' | 'pending'>;

/** Where a run came from, which the page is not told. */
export interface Origin extends Pick<Run, 'title' | 'threadId'> {
  scope: readonly string[];
  /** The call from a form, with its arguments as text. */
  form?: { call: { id: string; name: string; args: string }; context: Fields };
}

export interface SavedRun {
  origin: Origin;
  run: Run;
}

/** One run as the page sees it, within a bounded size. Once it has ended, its steps no longer change. */
export class Recording {
  /** The log's version at the last change. */
  version = 0;
  /** In characters, once the run has ended. */
  size = 0;
  private readonly stepVersions: number[];
  private readonly controller = new AbortController();
  private started = performance.now();
  private room = MAX_RUN_CHARS;

  constructor(
    readonly origin: Origin,
    private readonly nextVersion: () => number,
    readonly run: Run = {
      id: randomUUID(),
      title: origin.title,
      threadId: origin.threadId,
      startedAt: Date.now(),
      status: 'running',
      steps: [],
      omitted: 0,
    },
  ) {
    const version = this.amend({});
    this.stepVersions = run.steps.map(() => version);
    this.size = JSON.stringify(run).length;
  }

  get signal(): AbortSignal {
    return this.controller.signal;
  }

  get isRunning(): boolean {
    return this.run.status === 'running';
  }

  get hasRoom(): boolean {
    return this.room > 0;
  }

  stop(): void {
    this.controller.abort();
  }

  /** The time that it has waited does not count. */
  reopen(): void {
    this.started = performance.now() - this.run.ms!;
    this.amend({ status: 'running', ms: undefined });
  }

  /** Milliseconds since the run started. */
  now(): number {
    return Math.round((performance.now() - this.started) * 10) / 10;
  }

  add<Kind extends Step>(fields: Omit<Kind, 'index' | 'at'>): Kind {
    const { steps } = this.run;
    const step = { ...fields, index: steps.length, at: this.now() } as Kind;
    if (steps.length === MAX_STEPS) this.amend({ omitted: this.run.omitted + 1 });
    else if (this.isRunning) steps.push(step);
    this.update(step, {});
    return step;
  }

  update<Kind extends Step>(step: Kind, fields: Partial<Kind>): void {
    if (!this.isRunning) return;
    Object.assign(step, fields);
    this.stepVersions[step.index] = this.amend({});
  }

  /** Gives the new version. */
  amend(fields: Partial<Run>): number {
    Object.assign(this.run, fields);
    return (this.version = this.nextVersion());
  }

  end(ending: Ending): void {
    for (const step of this.run.steps) {
      if ('status' in step && step.status === 'running') {
        const hasPaused = step.kind === 'tool' && (ending.status === 'approval' || ending.status === 'external');
        this.update(step, { status: hasPaused ? 'paused' : 'cancelled' });
      }
      if (step.ms === undefined) this.update(step, { ms: this.now() - step.at });
    }
    this.amend({ ...ending, ms: this.now() });
    this.size = JSON.stringify(this.run).length;
  }

  changedSince(version: number): Run {
    return { ...this.run, steps: this.run.steps.filter(({ index }) => this.stepVersions[index] > version) };
  }

  /** As much of a text as there is room for. */
  keep(text: string): string {
    const kept = shortened(text, Math.max(Math.min(this.room, MAX_TEXT_CHARS), MIN_TEXT_CHARS));
    this.room -= kept.length;
    return kept;
  }

  keepContent(content: Content): Content {
    if (typeof content === 'string') return this.keep(content);
    return content.slice(0, 100).map((part) => {
      if (part.type === 'text') return { ...part, text: this.keep(part.text) };
      const url = this.keep(part.url);
      return url === part.url
        ? { ...part, url }
        : { type: 'text', text: `[An attached ${part.type} that is too large to keep]` };
    });
  }

  keepChanges(changes: Change[]): Change[] {
    return changes.map(({ path, before, after }) => ({
      path: this.keep(path),
      before: before && this.keep(before),
      after: after && this.keep(after),
    }));
  }

  keepFailure(error: unknown): Failure {
    const { message, detail } = failureOf(error);
    return { message: this.keep(message), detail: detail && this.keep(detail) };
  }
}

export function shortened(text: string, length: number): string {
  if (text.length <= length) return text;
  // A slice would keep the whole text alive, so it is copied.
  const head = Buffer.from(headOf(text, length)).toString();
  return `${head}… [${text.length - head.length} more characters were not kept]`;
}
