import { UsageError } from '../index';

const LARGEST_LIMIT = 2 ** 30;

/** The limits that the options set, and the defaults for the rest. */
export function limitsOf<Limits extends Record<string, number>>(
  toolkit: string,
  options: Partial<NoInfer<Limits>>,
  defaults: Limits,
): Limits {
  const entries = Object.entries(defaults).map(([name, fallback]) => {
    const value = options[name] ?? fallback;
    if (Number.isInteger(value) && value > 0 && value <= LARGEST_LIMIT) return [name, value];
    throw new UsageError(`${toolkit}: ${name} must be a whole number from 1 to ${LARGEST_LIMIT}.`);
  });
  return Object.fromEntries(entries);
}
