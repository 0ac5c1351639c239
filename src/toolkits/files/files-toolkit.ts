import { getSystemErrorMap } from 'node:util';
import { Arg, Int, Tool, ToolException, Toolkit } from '../../index';
import { FLAG, isFunction, isText } from '../../options/check-options';
import { InjectSignal } from '../inject-signal';
import { checkedLimits } from '../options';
import { KeyedSemaphore } from '../../async/keyed-semaphore';
import { inTurn } from '../../sandbox/in-turn';
import { textPage } from '../text-page';
import { fold, matchingLines, startOfLine } from './lines';
import { RootFolder } from './root-folder';
import type { Place } from './root-folder';
import { isSecretPath } from './secret-paths';
import { readText, writeText } from './text-files';

interface FilesLimits {
  /** A larger file is not read, searched or written. Default: 10 MiB. */
  maxFileBytes?: number;
  /** The most text in one result. The model is told how to get the rest. Default: 50,000. */
  maxOutputChars?: number;
  /** A listing or a search gives what it has found by then. Default: 10,000. */
  timeoutMs?: number;
}

export interface FilesOptions extends FilesLimits {
  /** The folder that the model may see. */
  root: string;
  /** Adds `write_file`, each call of which needs approval. Default: `false`. */
  write?: boolean;
  /**
   * Whether to keep a file, or a folder with all that is in it, from the model. The path is from the root, with
   * forward slashes. Default: `isSecret`, which is true for dot names and for usual names of keys and credentials.
   */
  hide?: (path: string, isSecret: boolean) => boolean;
}

const MAX_OPEN_CALLS = 8;
const PATH = { type: () => String, description: 'Relative to the root folder.', maxLength: 4096 };

/**
 * The tools `list_files`, `read_file` and `search_files`, and on request `write_file`, inside one folder.
 *
 * @example new FilesToolkit({ root: 'handbook' })
 */
@Toolkit()
export class FilesToolkit {
  private readonly root: RootFolder;
  private readonly canWrite: boolean;
  private readonly limits: Required<FilesLimits>;
  private readonly line = new KeyedSemaphore(MAX_OPEN_CALLS);

  constructor(options: FilesOptions) {
    const { root, write, hide = (_, isSecret) => isSecret }: FilesOptions = options ?? {};
    this.root = new RootFolder(root, (path) => hide(path, isSecretPath(path)));
    this.canWrite = write === true;
    const defaults = { maxFileBytes: 10 * 2 ** 20, maxOutputChars: 50_000, timeoutMs: 10_000 };
    this.limits = checkedLimits('FilesToolkit', options, {
      defaults,
      others: {
        root: [isText, 'a path'],
        write: FLAG,
        hide: [isFunction, 'a function of the path'],
      },
    });
  }

  @Tool({ description: 'List the files and folders in a folder.', handleToolError: true, readOnly: true })
  async listFiles(
    @Arg('path', { ...PATH, default: '.' }) path: string,
    @Arg('recursive', { type: () => Boolean, description: 'Include subfolders.', default: false }) recursive: boolean,
    @InjectSignal() signal?: AbortSignal,
  ): Promise<string> {
    return this.at(path, signal, async (place) => {
      const lines = await this.gather({ place, recursive, signal }, async function* ({ path, stats }) {
        yield stats.isDirectory() ? `${path}/` : `${path} (${stats.size} bytes)`;
      });
      return lines.join('\n') || 'The folder is empty.';
    });
  }

  @Tool({ description: 'Read a text file. A long one comes in parts.', handleToolError: true, readOnly: true })
  async readFile(
    @Arg('path', PATH) path: string,
    @Arg('line', { type: () => Int, description: 'The line to start at.', minimum: 1, default: 1 }) line = 1,
    @Arg('offset', { type: () => Int, description: 'Characters to skip from there.', minimum: 0, default: 0 })
    offset = 0,
    @InjectSignal() signal?: AbortSignal,
  ): Promise<string> {
    return this.at(path, signal, async (place) => {
      const text = await readText(place, this.limits.maxFileBytes, signal);
      if (text === '') return '[The file is empty.]';
      return textPage(text.slice(startOfLine(text, line)), offset, this.limits.maxOutputChars);
    });
  }

  @Tool({
    description: 'Find text in file names and in the lines of text files, in any letter case. Gives path:line: text.',
    handleToolError: true,
    readOnly: true,
  })
  async searchFiles(
    @Arg('query', { type: () => String, description: 'Plain text, not a pattern.', pattern: '\\S', maxLength: 200 })
    query: string,
    @Arg('path', { ...PATH, default: '.' }) path: string,
    @InjectSignal() signal?: AbortSignal,
  ): Promise<string> {
    const words = fold(query.trim());
    const { maxFileBytes } = this.limits;
    let skipped = 0;
    return this.at(path, signal, async (place) => {
      const lines = await this.gather({ place, recursive: true, signal }, async function* (file) {
        if (!file.stats.isFile()) return;
        if (fold(file.path.split('/').at(-1)!).includes(words)) yield file.path;
        const text = await readText(file, maxFileBytes, signal).catch(() => void skipped++);
        for await (const line of matchingLines(text ?? '', words, signal)) yield `${file.path}:${line}`;
      });
      const note = skipped > 0 ? `\n[${skipped} file(s) not searched: too large, unreadable or not UTF-8 text.]` : '';
      return (lines.join('\n') || 'Nothing matches.') + note;
    });
  }

  @Tool({
    description: 'Create a text file, or replace all of one. Missing folders are created.',
    handleToolError: true,
    approval: true,
    enabled(this: FilesToolkit) {
      return this.canWrite;
    },
  })
  async writeFile(
    @Arg('path', PATH) path: string,
    @Arg('content', { type: () => String }) content: string,
    @InjectSignal() signal?: AbortSignal,
  ): Promise<string> {
    const size = Buffer.byteLength(content);
    const { maxFileBytes } = this.limits;
    if (size > maxFileBytes) throw new ToolException(`The content has ${size} bytes; the limit is ${maxFileBytes}.`);
    return this.at(path, signal, async (place) => {
      await writeText(place, content, signal);
      return `Wrote ${size} bytes to ${place.path}.`;
    });
  }

  /** Does the work on what the path leads to. Node's own errors hold the host's path, so only their cause is told. */
  private at(path: string, signal: AbortSignal | undefined, work: (place: Place) => Promise<string>): Promise<string> {
    return inTurn(this.line, { signal }, async () => {
      try {
        return await work(await this.root.locate(path));
      } catch (cause) {
        const known = getSystemErrorMap().get((cause as NodeJS.ErrnoException).errno ?? 0);
        throw known ? new ToolException(`That path cannot be used: ${known[1]}.`, { cause }) : cause;
      }
    });
  }

  /** The lines for a file, or for each entry of a folder, as far as the limits on time and output allow. */
  private async gather(
    { place, recursive, signal }: { place: Place; recursive: boolean; signal?: AbortSignal },
    linesOf: (entry: Required<Place>) => AsyncIterable<string>,
  ): Promise<string[]> {
    const { stats } = place;
    if (!stats) throw new ToolException('There is no such file or folder.');
    const deadline = performance.now() + this.limits.timeoutMs;
    const lines: string[] = [];
    let size = 0;
    for await (const entry of stats.isDirectory() ? this.root.walk(place, recursive) : [{ ...place, stats }]) {
      signal?.throwIfAborted();
      if (performance.now() > deadline) return [...lines, '[Stopped at the time limit. Name a smaller folder.]'];
      for await (const line of linesOf(entry)) {
        size += line.length + 1;
        if (size > this.limits.maxOutputChars)
          return [...lines, '[There is more. Name a subfolder, or search more narrowly.]'];
        lines.push(line);
      }
    }
    signal?.throwIfAborted();
    return lines;
  }
}
