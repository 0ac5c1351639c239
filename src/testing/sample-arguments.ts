import { UsageError } from '../index';
import type { JsonSchema } from '../index';
import { Findings } from '../schema/problems';
import { toRule } from '../schema/structure/rule';
import { Structure } from '../schema/structure/structure';
import { Sampler } from './samples/sampler';

export interface SampleOptions {
  /** Fills in optional arguments too. Default: `false`. */
  optional?: boolean;
}

const ATTEMPTS = 200;

/**
 * Arguments that fit a tool's JSON Schema, the same on every run. Throws a `UsageError` if it finds none.
 *
 * @example sampleArguments(tools.get('book_course').parameters)
 */
export function sampleArguments(schema: JsonSchema, { optional = false }: SampleOptions = {}): Record<string, unknown> {
  const root = { type: 'object', ...schema };
  const sampler = new Sampler(optional);
  // The search does not follow rare keywords such as `contains`, so the whole validator has the last word.
  const judge = new Structure(root, { foreign: 'sampleArguments' });
  let attempts = 0;
  for (const value of sampler.values([toRule(root, root)])) {
    const findings = new Findings();
    judge.explain(value, findings);
    if (findings.list.length === 0) return JSON.parse(JSON.stringify(value));
    if (++attempts === ATTEMPTS) break;
  }
  const place = attempts === 0 && sampler.stuckAt ? `"${sampler.stuckAt}"` : 'the arguments as a whole';
  throw new UsageError(`No valid value was found for ${place}.`);
}
