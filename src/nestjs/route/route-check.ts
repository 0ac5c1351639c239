import type { CanActivate, ExecutionContext } from '@nestjs/common';
import type { Application } from '../application';

/** By the connection of a tool's request: throws unless the request has reached the tool's own route. */
export const routeChecks = new WeakMap<object, (context: ExecutionContext) => void>();

/**
 * The application's first global guard. No encoding keeps `/users/:id` from reaching `/users/export` when the id is
 * "export", so only the router can tell where a request went. Other clients' requests pass untouched.
 */
const ROUTE_CHECK: CanActivate = {
  canActivate(context) {
    if (context.getType() === 'http') routeChecks.get(context.switchToHttp().getRequest()?.socket)?.(context);
    return true;
  },
};

export function installRouteCheck({ config }: Application): void {
  const guards = config.getGlobalGuards();
  if (!guards.includes(ROUTE_CHECK)) guards.unshift(ROUTE_CHECK);
}

/** The application's own global guards: instances, and Nest's records of those that are built for each request. */
export function globalGuardsOf({ config, globalGuards }: Application): object[] {
  if (!globalGuards) return [];
  return [...config.getGlobalGuards().filter((guard) => guard !== ROUTE_CHECK), ...config.getGlobalRequestGuards()];
}
