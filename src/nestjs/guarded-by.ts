import type { ToolOptions, ToolRuntime } from '../index';

export interface GuardedCall {
  instance: object;
  args: object;
  runtime: ToolRuntime;
}

/** Puts a guard, which refuses by throwing, ahead of the tool's own `authorize`: so before approval, and after it. */
export function guardedBy(guard: (call: GuardedCall) => Promise<void>, options: ToolOptions): ToolOptions {
  return {
    ...options,
    async authorize(args, runtime) {
      await guard({ instance: this as object, args, runtime });
      return options.authorize ? options.authorize.call(this, args, runtime) : true;
    },
  };
}
