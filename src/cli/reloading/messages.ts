import type { Handover } from '../../inspector/inspection';
import type { Reply } from '../../inspector/refusal';
import type { CommandLine } from '../command-line';

export interface Loaded {
  /** The project's files that were run, even if loading failed. */
  files: string[];
  error?: { message: string; isUsage: boolean };
}

/** What the process that has the module is asked. */
export interface Host {
  load(line: CommandLine, handover?: Handover): Promise<Loaded>;
  answer(name: string, request: unknown): Promise<Reply>;
  handOver(): Promise<Handover>;
}

/** The key sets these apart from what the module's own code may send. */
export interface Question {
  inspector: number;
  method: keyof Host;
  args: unknown[];
}

/** `fatal` is the error with which the process is about to end. */
export type Response = { inspector: number; value: unknown } | { inspector: 'fatal'; value: string };
