import { inspect } from 'node:util';
import { oneLine, printable } from '../cli/terminal/printable';
import { table } from '../cli/terminal/table';
import type { AgentResult, Usage } from '../index';
import { addUsage, NO_USAGE } from '../messages/usage';
import type { CallThatRan } from './evaluation-case';

/** One run of one case. */
export interface Trial {
  /** `'error'` means that the provider failed, so that the trial says nothing about the agent. */
  outcome: 'passed' | 'failed' | 'error';
  /** Why it did not pass. */
  reasons: string[];
  ran: CallThatRan[];
  usage: Usage;
  /** The last turn's result, unless a turn threw. */
  result?: AgentResult;
}

export interface CaseReport {
  name: string;
  trials: Trial[];
}

/** How often the model called a tool, and how many of those calls had arguments that were refused or repaired. */
export interface ToolCounts {
  calls: number;
  invalid: number;
  repaired: number;
}

interface Figures {
  passed: number;
  sampleSize: number;
  errors: number;
  usage: Usage;
}

/** What `evaluate` found. It prints as a table. */
export class EvaluationReport {
  declare readonly passed: number;
  /** The trials that passed or failed. */
  declare readonly sampleSize: number;
  /** The trials that a provider's failure ended. They are not in the sample. */
  declare readonly errors: number;
  declare readonly usage: Usage;
  /** From 0 to 1, and 0 for an empty sample. */
  readonly passRate: number;

  constructor(
    readonly cases: CaseReport[],
    /** By name, for each tool that was called. */
    readonly tools: Record<string, ToolCounts>,
  ) {
    Object.assign(this, figuresOf(cases.flatMap(({ trials }) => trials)));
    this.passRate = this.passed / this.sampleSize || 0;
  }

  toString(): string {
    const cases = this.cases.map(({ name, trials }) => row(printable(oneLine(name, 50)), figuresOf(trials)));
    const tools = Object.entries(this.tools).map(([name, { calls, invalid, repaired }]) =>
      [name, calls, invalid, repaired].map(String),
    );
    const sections = [
      table([['Case', 'Passed', 'Rate', 'Provider errors', 'Tokens'], ...cases, row('All', this)]),
      tools.length > 0 && table([['Tool', 'Calls', 'Invalid', 'Repaired'], ...tools]),
      ...this.cases.map(reasonsOf),
    ];
    return printable(sections.filter(Boolean).join('\n\n'));
  }

  [inspect.custom](): string {
    return this.toString();
  }
}

function figuresOf(trials: readonly Trial[]): Figures {
  const count = (outcome: Trial['outcome']): number => trials.filter((trial) => trial.outcome === outcome).length;
  const usage = trials.reduce((total, trial) => addUsage(total, trial.usage), NO_USAGE);
  return { passed: count('passed'), sampleSize: trials.length - count('error'), errors: count('error'), usage };
}

function row(name: string, { passed, sampleSize, errors, usage }: Figures): string[] {
  const rate = sampleSize > 0 ? `${Math.floor((100 * passed) / sampleSize)}%` : '-';
  return [name, `${passed} of ${sampleSize}`, rate, String(errors), String(usage.totalTokens)];
}

function reasonsOf({ name, trials }: CaseReport): string {
  const counts = new Map<string, number>();
  for (const reason of trials.flatMap(({ reasons }) => reasons)) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  const lines = [...counts].map(([reason, count]) => `\n  ${count}× ${oneLine(reason, 300)}`);
  return lines.length > 0 ? `${oneLine(name, 100)}${lines.join('')}` : '';
}
