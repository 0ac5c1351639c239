/* istanbul ignore file -- sent into the sandbox as source text */

/**
 * Runs inside the sandbox. Gives it `tools` and a seeded `Math.random`, and returns the function that settles a call.
 * `issue` takes a call's name and arguments, and gives its number.
 */
export function installTools(issue: (name: string, json: string) => number, seed: number): (json: string) => void {
  const { parse, stringify } = JSON;
  const open = new Map<number, [resolve: (data: unknown) => void, fail: (message: string) => void]>();

  // JSON would turn these into null or {} without a sound, and a tool would run with something that nobody meant.
  function exactly(key: string, value: unknown): unknown {
    const where = key ? `The argument ${key}` : 'The argument';
    if (typeof value === 'number' && !Number.isFinite(value)) throw new TypeError(`${where} is ${value}.`);
    if (value instanceof Promise) throw new TypeError(`${where} is a promise. Await it first.`);
    if (value instanceof Map || value instanceof Set || typeof value === 'function') {
      throw new TypeError(`${where} is a ${value.constructor.name}. Pass plain objects and arrays.`);
    }
    return value;
  }

  // A mistake in the arguments is thrown at once, since a script that does not await the call would never see it.
  function call(name: string, args: unknown[]): Promise<unknown> {
    if (args.length > 1) throw new TypeError(`tools.${name} takes one object of named arguments.`);
    const json = stringify(args[0] ?? {}, function (this: Record<string, unknown>, key, value) {
      const original = this[key];
      return exactly(key, original instanceof Date && value === null ? NaN : value);
    });
    // Made here, so that it has the line of the call.
    const error = new Error();
    return new Promise((resolve, reject) => {
      const fail = (message: string): void => reject(Object.assign(error, { name: 'ToolError', message }));
      open.set(issue(name, json), [resolve, fail]);
    });
  }

  const isProtocol = (name: string | symbol): boolean => typeof name === 'symbol' || /^(then|toJSON)$/.test(name);
  // Any other name is passed on, since only the application knows which tools are enabled at the time of the call.
  const tools = new Proxy(
    {},
    { get: (_, name: string) => (isProtocol(name) ? undefined : (...args: unknown[]) => call(name, args)) },
  );
  Object.assign(globalThis, { tools });

  // Marsaglia's xorshift on 32 bits, whose state must not be 0.
  let state = Math.floor(seed * 2 ** 32) | 0 || 1;
  Math.random = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };

  return (json) => {
    const { index, data, error } = parse(json);
    const [resolve, fail] = open.get(index)!;
    open.delete(index);
    if (error === undefined) resolve(data);
    else fail(error);
  };
}
