import type { JsonSchema } from '../messages/tool-definition';
import { limitProblem } from '../json/read-json';
import type { HiddenKeys } from './hidden-keys';
import type { Checked, InputSchema } from './input-schema';
import { asJson, isObject, TOO_DEEP } from './json-value';
import type { Flatten, JsonObject } from './json-value';
import { Findings } from './problems';
import { Structure } from './structure/structure';
import type { StructureOptions } from './structure/structure';

/** What each kind of schema provides. The steps that they all share are in `toInputSchema`. */
export interface Blueprint<Value = unknown> extends Pick<StructureOptions, 'deferred' | 'foreign'> {
  jsonSchema: JsonSchema;
  flatten?: Flatten;
  /** The property of the value that holds a key of the input. Default: the key itself. */
  propertyOf?(key: string): string;
  /**
   * Makes the method's value, and adds what the user's validators find. It is also called when `findings` has
   * entries already, so that the model hears of every problem at once.
   */
  build(json: JsonObject, findings: Findings): Built<Value> | Promise<Built<Value>>;
}

/** A box, since a value with a `then` key must not be taken for a promise. */
export interface Built<Value> {
  value: Value;
}

export function toInputSchema<Value>(blueprint: Blueprint<Value>, hidden?: HiddenKeys): InputSchema<Value> {
  const { deferred, foreign, flatten } = blueprint;
  const structure = new Structure(hidden?.enforced ?? blueprint.jsonSchema, { deferred, foreign });
  return {
    jsonSchema: hidden?.shown ?? blueprint.jsonSchema,
    check(input, options) {
      const secrets = hidden?.read(options?.hidden);
      const json = asJson(input ?? {}, flatten);
      if (json === TOO_DEEP) {
        const message = `the arguments ${limitProblem(input) ?? 'cannot be circular.'}`;
        return { ok: false, problems: [{ path: '', message }] };
      }
      const findings = new Findings();
      const repaired = structure.check(json, findings, options?.respelled);
      if (findings.full || !isObject(repaired)) return { ok: false, problems: findings.toProblems() };

      const wasSound = findings.list.length === 0;
      const finish = (built?: Built<Value>): Checked<Value> => {
        if (findings.list.length === 0) return { ok: true, value: built!.value, repaired };
        hidden?.screen(findings, secrets!, built?.value);
        return { ok: false, problems: findings.toProblems() };
      };
      // A validator may well trip over input that is known to be wrong. Over sound input, its error is a real one.
      const fail = (error: unknown): Checked<Value> => {
        if (wasSound) throw error;
        return finish();
      };
      let built;
      try {
        built = blueprint.build(secrets ? hidden!.merge(repaired, secrets) : repaired, findings);
      } catch (error) {
        return fail(error);
      }
      return 'value' in built ? finish(built) : built.then(finish, fail);
    },
  };
}
