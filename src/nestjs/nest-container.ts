import type { Type } from '@nestjs/common';
import { Container } from 'typedi';
import { registerService } from '../decorators/service';
import { isDeclaredToolkit } from '../decorators/toolkit';
import { UsageError } from '../index';
import type { ToolRuntime } from '../index';
import type { Report } from '../schema';
import type { Adoption, DeclaredTool, FrameworkContainer } from '../tools/scan/framework';
import type { Application } from './application';
import { classesOf, componentsOf, hasTools, isSingleton } from './components';
import type { Component } from './components';
import { CallScopes } from './provider/call-scope';
import { adoptProviderMethod } from './provider/provider-tool';
import { adoptRoute, isRoute } from './route/route-tool';

/** Gives toolwright the application's controllers and providers, and runs their tools as Nest would. */
export class NestContainer implements FrameworkContainer {
  private readonly components: Component[];
  private readonly found = new Map<object, Component | undefined>();
  private readonly scopes: CallScopes;

  constructor(private readonly application: Application) {
    this.components = componentsOf(application.modules);
    this.scopes = new CallScopes(application);
  }

  /** Every controller and provider that has a tool. */
  allToolkits(): Type[] {
    return [...new Set(this.components.flatMap((component) => classesOf(component).find(hasTools) ?? []))];
  }

  get(service: Type, runtime?: ToolRuntime): unknown {
    const component = this.componentOf(service);
    if (component && isSingleton(component)) return component.instance;
    if (component) return this.scopes.resolve(component, runtime);
    if (!this.knows(service)) throw new UsageError(unregistered(service));
    registerService(service);
    return Container.get(service);
  }

  adoptTool(declared: DeclaredTool, report: Report): Adoption | undefined {
    const { application, scopes } = this;
    const component = this.componentOf(declared.toolkit);
    if (!component) return void this.check(declared.toolkit, report);
    return isRoute(component, declared.method)
      ? adoptRoute(declared, { component, application }, report)
      : adoptProviderMethod(declared, { component, application, scopes }, report);
  }

  /** Reports a class that nothing can build. */
  check(service: object, report: Report): void {
    if (typeof service === 'function' && !this.knows(service as Type)) report(unregistered(service as Type));
  }

  /** A `@Toolkit` class, such as a ready-made one, may stay in typedi. */
  private knows(service: Type): boolean {
    return this.componentOf(service) !== undefined || isDeclaredToolkit(service.prototype ?? {});
  }

  private componentOf(service: object): Component | undefined {
    if (!this.found.has(service)) {
      const matches = (component: Component): boolean =>
        component.instance === service || classesOf(component).includes(service as Type);
      this.found.set(service, this.components.find(matches));
    }
    return this.found.get(service);
  }
}

function unregistered({ name }: Type): string {
  return `${name}: no module has it among its providers or controllers. Add it to one, or pass an instance.`;
}
