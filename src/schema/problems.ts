import type { Problem } from '../errors';
import { excerpt } from '../json/excerpt';

/** A place in a value, as a chain of keys. The value as a whole is `undefined`. */
export type Path = { readonly parent: Path; readonly key: string | number } | undefined;

interface Finding {
  path: Path;
  message: string;
  /** The text comes from the user's own validators, so it may quote anything. */
  custom: boolean;
}

const MAX_FINDINGS = 100;
const MAX_LINE_CHARS = 1_000;
const MAX_TEXT_CHARS = 4_000;

/** How many problems the closing entry of a long list stands for. */
const omittedCounts = new WeakMap<Problem, number>();

/** Collects what is wrong with one value. Past a limit it only counts. */
export class Findings {
  list: Finding[] = [];
  private omitted = 0;
  private paths?: Set<string>;

  get full(): boolean {
    return this.list.length >= MAX_FINDINGS;
  }

  add(path: Path, message: () => string, custom = false): void {
    if (this.full) {
      this.omitted++;
      return;
    }
    this.list.push({ path, message: message(), custom });
    (this.paths ??= new Set()).add(formatPath(path));
  }

  has(path: Path): boolean {
    return this.paths !== undefined && !this.full && this.paths.has(formatPath(path));
  }

  /** Whether there is a finding at a path or below it. */
  hasWithin(path: Path): boolean {
    const keys = keysOf(path);
    return this.list.map((finding) => keysOf(finding.path)).some((found) => keys.every((key, at) => key === found[at]));
  }

  /** One problem for each path. */
  toProblems(): Problem[] {
    const byPath = new Map<string, Set<string>>();
    for (const finding of this.list) {
      const path = formatPath(finding.path);
      byPath.set(path, (byPath.get(path) ?? new Set<string>()).add(finding.message));
    }
    const problems = [...byPath].map(([path, messages]) => ({
      path,
      message: excerpt([...messages].join('; '), MAX_LINE_CHARS),
    }));
    if (this.omitted === 0) return problems;
    const closing = { path: '', message: `and ${this.omitted} more` };
    omittedCounts.set(closing, this.omitted);
    return [...problems, closing];
  }
}

export function keysOf(path: Path): (string | number)[] {
  return path ? [...keysOf(path.parent), path.key] : [];
}

/** Such as `items[2].quantity`. An odd key is quoted, so that it cannot pass for another path or a new line. */
export function formatPath(path: Path): string {
  if (!path) return '';
  const { parent, key } = path;
  if (typeof key === 'number') return `${formatPath(parent)}[${key}]`;
  if (/^[\p{L}\p{N}_$-]{1,64}$/u.test(key)) return parent ? `${formatPath(parent)}.${key}` : key;
  return `${formatPath(parent)}[${JSON.stringify(excerpt(key, 64))}]`;
}

/** One line for each problem, and at most about 4,000 characters in all. */
export function describeProblems(problems: readonly Problem[]): string {
  const lines: string[] = [];
  let size = 0;
  let omitted = 0;
  for (const problem of problems) {
    if (omitted === 0 && !omittedCounts.has(problem)) {
      const place = problem.path && `${excerpt(problem.path, MAX_LINE_CHARS)}: `;
      const line = `- ${place}${excerpt(problem.message, MAX_LINE_CHARS)}`.replace(/[\n\r\u2028\u2029]+/g, ' ');
      size += line.length + 1;
      if (size <= MAX_TEXT_CHARS) {
        lines.push(line);
        continue;
      }
    }
    omitted += omittedCounts.get(problem) ?? 1;
  }
  if (omitted > 0) lines.push(`- and ${omitted} more`);
  return lines.join('\n');
}
