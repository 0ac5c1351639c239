import 'reflect-metadata';
import { registerService } from './service';
import type { Class } from './value-options';

export interface ToolkitOptions {
  /** Goes before the name of each tool, joined by an underscore: `crm` gives `crm_find_customer`. */
  prefix?: string;
}

const TOOLKIT = 'toolwright:toolkit';

/**
 * Makes a class of tools a typedi service. A plain `@Service()` class, or an instance, works without it.
 *
 * @example
 * \@Toolkit({ prefix: 'crm' })
 * class Customers {}
 */
export function Toolkit(options: ToolkitOptions = {}): (toolkit: Class) => void {
  return (toolkit) => {
    Reflect.defineMetadata(TOOLKIT, options, toolkit.prototype);
    registerService(toolkit);
  };
}

export function isDeclaredToolkit(prototype: object): boolean {
  return Reflect.hasOwnMetadata(TOOLKIT, prototype);
}

/** The options of the nearest `@Toolkit` along the prototype chain. */
export function toolkitOptions(prototype: object): ToolkitOptions {
  return Reflect.getMetadata(TOOLKIT, prototype) ?? {};
}
