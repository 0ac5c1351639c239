import type { ServiceContainer } from '../../container/container';
import type { MethodDeclaration } from '../../decorators/declarations';
import type { ToolOptions } from '../../decorators/tool-options';
import type { Report } from '../../schema';
import type { ScannedTool, Signature } from './scanned-tool';

/** A `@Tool` method, before it is scanned. */
export interface DeclaredTool {
  /** A class or an instance. */
  toolkit: object;
  method: string | symbol;
  /** Such as `Courses.book`. */
  where: string;
  options: ToolOptions;
  declarations: MethodDeclaration['parameters'];
  reflected: readonly unknown[];
}

/** What a framework adds to a tool from its own decorators. */
export interface Adoption extends Partial<Pick<DeclaredTool, 'options' | 'declarations'>> {
  /** Takes the place of the one that the parameters would give. */
  signature?: Signature;
  complete(tool: ScannedTool): ScannedTool;
}

/** The container of a framework that has its own way to guard and call a method. */
export interface FrameworkContainer extends ServiceContainer {
  /** Gives nothing for a toolkit that is not one of the framework's. */
  adoptTool(declared: DeclaredTool, report: Report): Adoption | undefined;
}

/** Lets the container's framework take the tool. One that only NestJS could guard is refused everywhere else. */
export function adopt(declared: DeclaredTool, container: ServiceContainer, report: Report): Adoption | undefined {
  const adoption = (container as Partial<FrameworkContainer>).adoptTool?.(declared, report);
  if (adoption) return adoption;
  const { toolkit, method, where } = declared;
  const type = typeof toolkit === 'function' ? toolkit : toolkit.constructor;
  const isController = type && Reflect.getMetadata('__controller__', type);
  if (!isController && !(type && hasGuards(type, method))) return undefined;
  report(
    `${where}: ${isController ? "it is a controller's method" : 'it is under @UseGuards'}, and its guards would not run here. ` +
      "Register its class in a NestJS module, and list it in ToolwrightModule.forRoot({ toolkits }) from 'toolwright/nestjs'.",
  );
  // Its parameters are likely Nest's, and a mistake for each would bury this one.
  return { signature: NO_SIGNATURE, options: { ...declared.options, description: where }, complete: (tool) => tool };
}

const NO_SIGNATURE: Signature = {
  schema: { jsonSchema: {}, check: () => ({ ok: false, problems: [] }) },
  parameters: [],
};

function hasGuards(type: object, method: string | symbol): boolean {
  return [type, ...versionsOf(type, method)].some((owner) => Reflect.getMetadata('__guards__', owner)?.length > 0);
}

/** A class's method and those that it overrides, the oldest first. */
export function versionsOf(type: object, method: string | symbol): object[] {
  const versions: object[] = [];
  for (let owner = (type as { prototype?: object }).prototype; owner; owner = Object.getPrototypeOf(owner)) {
    const version: unknown = Object.getOwnPropertyDescriptor(owner, method)?.value;
    if (typeof version === 'function') versions.unshift(version);
  }
  return versions;
}
