import { checkOptions, wholeNumber } from '../options/check-options';
import type { OptionRules } from '../options/check-options';

type Rules = OptionRules<Record<string, unknown>>;

const LIMIT = wholeNumber(1, 2 ** 30);

/**
 * Checks a toolkit's options, and gives its limits with the defaults filled in. `others` has the rules of the options
 * that are not limits. Any further option is refused: a misspelt `hide` or `namespace` would open what it was to close.
 */
export function checkedLimits<Limits extends Record<string, number>>(
  toolkit: string,
  options: Partial<NoInfer<Limits>>,
  { defaults, others }: { defaults: Limits; others?: Rules },
): Limits {
  const names = Object.keys(defaults);
  const rules = { ...others, ...Object.fromEntries(names.map((name) => [name, LIMIT])) };
  checkOptions<Record<string, unknown>>(toolkit, options, rules);
  return Object.fromEntries(names.map((name) => [name, options[name] ?? defaults[name]])) as Limits;
}
