import { createTool } from 'toolwright';

/** A step of a scripted model: `calls('ping', ['add', { a: 1 }])`. */
export const calls = (...list) => ({
  calls: list.map((call) =>
    typeof call === 'string' ? { name: call } : { name: call[0], args: call[1], id: call[2] },
  ),
});

/** A tool that takes any arguments, for tests that are not about schemas. */
export const tool = (name, run, options = {}) =>
  createTool({ name, description: `The ${name} tool.`, schema: { type: 'object' }, run, ...options });

/** A promise that the test settles by hand. */
export function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { opened, open };
}

export const never = () => new Promise(() => {});

export const rejection = (promise): Promise<any> =>
  promise.then(
    () => Promise.reject(new Error('Expected a rejection.')),
    (error) => error,
  );

export async function collect(events) {
  const list = [];
  for await (const event of events) list.push(event);
  return list;
}
