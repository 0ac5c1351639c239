import { existsSync, watch } from 'node:fs';
import type { FSWatcher } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from '../../index';
import type { Handover } from '../../inspector/inspection';
import type { Source } from '../../inspector/protocol';
import { replyOf } from '../../inspector/refusal';
import type { Reply } from '../../inspector/refusal';
import type { Backend } from '../../inspector/server';
import { CommandLineError } from '../command-line';
import type { CommandLine } from '../command-line';
import { note } from '../terminal/output';
import { HostProcess } from './host-process';
import type { Loaded } from './messages';

/** An editor may write a file in several steps, or several files at once. */
const SETTLE_MS = 100;
const SOURCE_FILE = /\.([cm]?[jt]sx?|json)$/;

/** Passes the page's requests to the module's process, and replaces that process when the source changes. */
export class Reloader implements Backend {
  private host!: HostProcess;
  /** Why there is no module to ask. */
  private error?: Loaded['error'];
  /** Kept until a process has taken it over. */
  private handover?: Handover;
  /** Requests wait while one process replaces another. */
  private replacing?: Promise<void>;
  private isReloading = false;
  private isStale = false;
  private isClosed = false;
  private timer?: NodeJS.Timeout;
  private readonly files = new Set<string>();
  private readonly watchers = new Map<string, FSWatcher>();

  private constructor(private readonly line: CommandLine) {}

  /** Rejects if the module does not load. */
  static async start(line: CommandLine): Promise<Reloader> {
    const reloader = new Reloader(line);
    await reloader.load();
    const { error } = reloader;
    if (error) throw new (error.isUsage ? CommandLineError : UsageError)(error.message);
    return reloader;
  }

  async answer(name: string, request: unknown): Promise<Reply> {
    if (name === 'reload') this.changed();
    if (name === 'reload' || (name === 'source' && (this.isStale || this.isReloading || this.error))) {
      const isReloading = this.isStale || this.isReloading;
      return replyOf({ isReloading, error: isReloading ? undefined : this.error } satisfies Source);
    }
    await this.replacing;
    if (this.error) return replyOf({ message: `The module is not loaded. ${this.error.message}` }, 503);
    const { host } = this;
    const reply = await host.ask('answer', name, request);
    // A process that has handed over starts nothing more, so what it left unanswered can be asked again.
    if (!reply && host.isClosed && !this.isClosed) return this.answer(name, request);
    return reply ?? replyOf({ message: await host.ended }, 503);
  }

  async close(): Promise<void> {
    this.isClosed = true;
    this.watchers.forEach((watcher) => watcher.close());
    await this.host.close();
  }

  private changed(): void {
    this.isStale = true;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.reload(), SETTLE_MS);
  }

  private async reload(): Promise<void> {
    if (this.isReloading) return;
    this.isReloading = true;
    while (this.isStale && !this.isClosed) {
      this.handover ??= await this.host.ask('handOver');
      this.replacing = this.host.close().then(() => (this.isClosed ? undefined : this.load()));
      await this.replacing;
      note(this.error?.message ?? 'Reloaded.');
    }
    this.isReloading = false;
  }

  private async load(): Promise<void> {
    this.isStale = false;
    const host = (this.host = new HostProcess());
    const loaded = await host.ask('load', this.line, this.handover);
    this.error = loaded ? loaded.error : { message: await host.ended, isUsage: false };
    loaded?.files.forEach((file) => this.watch(file));
    if (this.error) return host.close();
    this.handover = undefined;
    void host.ended.then((message) => {
      if (host.isClosed) return;
      this.error = { message, isUsage: false };
      note(message);
    });
  }

  /** Its folder is watched, since an editor may put a new file in its place. */
  private watch(file: string): void {
    const folder = dirname(file);
    this.files.add(file);
    if (this.watchers.has(folder) || !existsSync(folder)) return;
    const watcher = watch(folder, (_, name) => {
      // A module that failed may not have got as far as the file that mends it.
      if (name && (this.files.has(join(folder, name)) || (this.error && SOURCE_FILE.test(name)))) this.changed();
    });
    this.watchers.set(
      folder,
      watcher.on('error', () => this.watchers.delete(folder)),
    );
  }
}
