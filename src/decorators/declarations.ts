import 'reflect-metadata';
import type { ToolRuntime } from '../runtime/tool-runtime';
import type { ToolOptions } from './tool-options';
import type { ArgsOptions, SchemaSource, ValueOptions } from './value-options';

export type ParameterDeclaration =
  | { kind: 'arg'; name: string; options: ValueOptions }
  | { kind: 'args'; source?: SchemaSource; options: ArgsOptions }
  | { kind: 'injected'; inject: (runtime: ToolRuntime, where: string) => unknown; isAwaited: boolean };

/** What the decorators said about one method, on one class. */
export interface MethodDeclaration {
  tool?: ToolOptions;
  /** By index. More than one declaration for a parameter is a mistake, which the scanner reports. */
  parameters: ParameterDeclaration[][];
  /** The method's `length` before any later decorator wrapped it, or `undefined` if the member is not a method. */
  arity: number | undefined;
}

// Kept on the class, because what is kept on a method is lost when another decorator wraps it.
const METHODS = 'toolwright:methods';

/** The declarations made on this very prototype (or class, for static members), in the order of the source. */
export function ownDeclarations(owner: object): ReadonlyMap<string | symbol, MethodDeclaration> {
  return Reflect.getOwnMetadata(METHODS, owner) ?? new Map();
}

export function declarationOf(owner: object, method: string | symbol): MethodDeclaration {
  const methods = ownDeclarations(owner) as Map<string | symbol, MethodDeclaration>;
  Reflect.defineMetadata(METHODS, methods, owner);
  let declaration = methods.get(method);
  if (!declaration) {
    const member: unknown = Object.getOwnPropertyDescriptor(owner, method)?.value;
    declaration = { parameters: [], arity: typeof member === 'function' ? member.length : undefined };
    methods.set(method, declaration);
  }
  return declaration;
}

export function declareParameter(parameter: ParameterDeclaration): ParameterDecorator {
  return (owner, method, index) => {
    (declarationOf(owner, method ?? 'constructor').parameters[index] ??= []).push(parameter);
  };
}
