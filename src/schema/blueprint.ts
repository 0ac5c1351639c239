import type { Awaitable } from '../async/promises';
import { isObject } from '../json/json-value';
import type { JsonObject } from '../json/json-value';
import { limitProblem } from '../json/read-json';
import type { JsonSchema } from '../messages/tool-definition';
import { asJson, TOO_DEEP } from './as-json';
import type { HiddenKeys } from './hidden-keys';
import type { Checked, CheckOptions, Default, InputSchema, Outline } from './input-schema';
import { Findings } from './problems';
import { Structure } from './structure/structure';

// Valid input needs neither of these files, so they do not delay the start.
const omissions = (): typeof import('./omissions') => require('./omissions');
const defaults = (): typeof import('./defaults') => require('./defaults');

/** What each kind of schema provides. The steps that they all share are in `toInputSchema`. */
export interface Blueprint<Value = unknown> extends Outline {
  /** The root may be a list or any other value, as a result may. */
  takesAnyRoot?: boolean;
  /** What is shown, if that is not the schema that is enforced. */
  shown?: JsonSchema;
  warnings?: readonly string[];
  /**
   * Makes the method's value, and adds what the user's validators find. It is also called when `findings` has
   * entries already, so that the model hears of every problem at once.
   */
  build(json: JsonObject, findings: Findings): Awaitable<Built<Value>>;
  /** The same without the validators, where they can be told apart. */
  revive?(json: JsonObject, findings: Findings): Built<Value>;
}

/** A box, since a value with a `then` key must not be taken for a promise. */
export interface Built<Value> {
  value: Value;
}

export function toInputSchema<Value>(blueprint: Blueprint<Value>, hidden?: HiddenKeys): InputSchema<Value> {
  const { deferred, foreign, flatten, takesAnyRoot, warnings } = blueprint;
  const structure = new Structure(hidden?.enforced ?? blueprint.jsonSchema, { deferred, foreign });

  /** @param sent What came in, where `json` is a second attempt. */
  function checkJson(json: unknown, options: CheckOptions | undefined, sent = json): Awaitable<Checked<Value>> {
    const secrets = hidden?.read(options?.hidden);
    const complete = (shown: unknown): JsonObject =>
      secrets ? hidden!.merge(shown as JsonObject, secrets) : (shown as JsonObject);
    const findings = new Findings();
    const repaired = structure.check(json, findings, options?.respelled);
    if (findings.full || !(isObject(repaired) || takesAnyRoot)) return { ok: false, problems: findings.toProblems() };

    const accept = (value: Value): Checked<Value> => {
      const rebuild = (shown: unknown, found: Findings): Awaitable<Built<Value>> =>
        (blueprint.revive ?? blueprint.build)(complete(shown), found);
      const withDefaults = (): unknown => defaults().withDefaults(repaired, value, { structure, flatten, rebuild });
      const defaultsBeyond = (shown: unknown): Default[] =>
        defaults().defaultsBeyond(shown, value, { structure, flatten });
      const droppedNulls = repaired === sent ? undefined : omissions().droppedNulls(sent, repaired);
      return { ok: true, value, repaired, withDefaults, defaultsBeyond, ...(droppedNulls?.length && { droppedNulls }) };
    };
    const finish = (built?: Built<Value>): Awaitable<Checked<Value>> => {
      if (findings.list.length === 0) return accept(built!.value);
      // Only the user's validators can tell that some blanks are no value.
      const shorter = json === sent ? omissions().withoutRefusedBlanks(repaired, findings, structure) : repaired;
      if (shorter !== repaired) return checkJson(shorter, options, sent);
      hidden?.screen(findings, secrets!, built?.value);
      return { ok: false, problems: findings.toProblems() };
    };
    // A validator may well trip over input that is known to be wrong. Over sound input, its error is a real one.
    const wasSound = findings.list.length === 0;
    const fail = (error: unknown): Awaitable<Checked<Value>> => {
      if (wasSound) throw error;
      return finish();
    };
    let built;
    try {
      built = blueprint.build(complete(repaired), findings);
    } catch (error) {
      return fail(error);
    }
    return 'value' in built ? finish(built) : built.then(finish, fail);
  }

  return {
    jsonSchema: hidden?.shown ?? blueprint.shown ?? blueprint.jsonSchema,
    warnings,
    check(input, options) {
      const json = asJson(takesAnyRoot ? (input ?? null) : (input ?? {}), flatten);
      if (json !== TOO_DEEP) return checkJson(json, options);
      const message = `the arguments ${limitProblem(input) ?? 'cannot be circular.'}`;
      return { ok: false, problems: [{ path: '', message }] };
    },
  };
}
