import { UsageError } from '../errors';
import type { ToolRuntime } from '../runtime/tool-runtime';
import { declareParameter } from './declarations';

/**
 * Makes a parameter decorator of your own. Its value is never in the schema, and the model cannot fill it.
 *
 * @example
 * const CurrentUser = createInjector((runtime: ToolRuntime<Session>) => runtime.context.user);
 * profile(@CurrentUser user: User) {}
 */
export function createInjector<Context = Record<string, unknown>, State = Record<string, unknown>>(
  inject: (runtime: ToolRuntime<Context, State>) => unknown,
): ParameterDecorator & (() => ParameterDecorator) {
  const decorator = declareParameter({
    kind: 'injected',
    inject: (runtime) => inject(runtime as ToolRuntime<Context, State>),
    isAwaited: true,
  });
  // Both spellings are in common use: `@CurrentUser` and `@CurrentUser()`.
  const either = (...target: Parameters<ParameterDecorator> | []): ParameterDecorator | void =>
    target.length === 0 ? decorator : decorator(...target);
  return either as ParameterDecorator & (() => ParameterDecorator);
}

/** A service in the context may have a `then`, so these values are handed over as they are. */
function injecting(inject: (runtime: ToolRuntime, where: string) => unknown): ParameterDecorator {
  return declareParameter({ kind: 'injected', inject, isAwaited: false });
}

/** Fills the parameter with the id of the model's call. */
export function InjectToolCallId(): ParameterDecorator {
  return injecting((runtime) => runtime.toolCallId);
}

/** Fills the parameter with the call's `ToolRuntime`: context, state, store, signal and more. */
export function InjectRuntime(): ParameterDecorator {
  return injecting((runtime) => runtime);
}

/**
 * Fills the parameter with the run's context, or with one key of it. A missing key is an error unless `optional`.
 *
 * @example \@InjectContext('userId') userId: string
 */
export function InjectContext(key?: string, options: { optional?: boolean } = {}): ParameterDecorator {
  return injecting(({ context }, where) => {
    if (key === undefined) return context;
    if (context[key] !== undefined || options.optional) return context[key];
    throw new UsageError(
      `${where} needs "${key}" from the context, which lacks it. ` +
        `Pass { context: { ${key} } }, or write @InjectContext('${key}', { optional: true }).`,
    );
  });
}
