import type { ValidateFunction } from 'ajv';
import type { JsonSchema } from '../../messages/tool-definition';
import { DefinitionError } from '../../errors';
import { limitProblem } from '../../json/read-json';
import type { Findings, Path } from '../problems';
import { fits, Memo } from './fits';
import { toRule } from './rule';
import type { Deferred, Rule } from './rule';

// Valid input to a schema of our own needs none of these files, so they do not delay the start.
const repairing = (): typeof import('./repair') => require('./repair');
const explaining = (): typeof import('./explain') => require('./explain');
const rareKeywords = (): typeof import('./rare-keywords') => require('./rare-keywords');

export interface StructureOptions {
  /** What references point into. Default: the schema itself. */
  root?: JsonSchema;
  /** These keywords guide repair, and refuse nothing. */
  deferred?: Deferred;
  /** Where a schema that we did not write was declared. Only those can need ajv. */
  foreign?: string;
}

/** Holds JSON values to a JSON Schema. Nothing is prepared until the first value comes. */
export class Structure {
  private guide?: Rule;
  private judges?: Map<Rule, Rule>;
  private ajv?: ValidateFunction;

  constructor(
    private readonly schema: JsonSchema,
    private readonly options: StructureOptions = {},
  ) {}

  get rule(): Rule {
    return (this.guide ??= this.prepare());
  }

  /** Gives the value, repaired if need be, and adds what is still wrong with it to `findings`. */
  check(value: unknown, findings: Findings, respelled?: readonly number[], path?: Path): unknown {
    const memo = new Memo<boolean>();
    if (this.accepts(value, memo)) return value;
    const { Repair } = repairing();
    const repaired = new Repair(memo, (rule) => this.judgeOf(rule), respelled).apply(this.rule, value);
    // JSON text within the value has been unpacked, so the whole may be deeper than any part was.
    const excess = repaired === value ? undefined : limitProblem(repaired);
    if (excess === undefined) {
      this.explain(repaired, findings, memo, path);
      return repaired;
    }
    findings.add(undefined, () => `the arguments ${excess}`);
    return {};
  }

  /** Adds what is wrong with a value as it stands. */
  explain(value: unknown, findings: Findings, memo = new Memo<boolean>(), path?: Path): void {
    if (this.accepts(value, memo)) return;
    const { Explanation } = explaining();
    new Explanation(findings, memo).add(this.judgeOf(this.rule), value, path);
    if (this.ajv) rareKeywords().addAjvError(findings, this.ajv.errors!.at(-1)!);
  }

  private accepts(value: unknown, memo: Memo<boolean>): boolean {
    const { rule } = this;
    return this.ajv ? this.ajv(value) : fits(rule, value, memo);
  }

  private judgeOf(rule: Rule): Rule {
    const { root = this.schema, deferred } = this.options;
    if (!deferred) return rule;
    const judges = (this.judges ??= new Map());
    if (!judges.has(rule)) judges.set(rule, toRule(rule.schema, root, deferred));
    return judges.get(rule);
  }

  private prepare(): Rule {
    const { root = this.schema, foreign } = this.options;
    try {
      if (foreign && rareKeywords().needsAjv(this.schema)) this.ajv = rareKeywords().compileWithAjv(this.schema);
    } catch (error) {
      throw new DefinitionError([`${foreign}: the JSON Schema is broken: ${(error as Error).message}. Correct it.`]);
    }
    return toRule(this.schema, root);
  }
}
