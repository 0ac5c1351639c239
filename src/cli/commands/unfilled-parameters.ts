import { Container, ContainerInstance } from 'typedi';
import { constructorOf, isService } from '../../decorators/service';
import type { Class } from '../../decorators/value-options';
import { boundServices } from '../load/bound-services';

/**
 * The constructor parameters, of a service that typedi built or of the services that it holds, that got nothing.
 * typedi is silent about these: an interface or a class from a circular import simply arrives as `undefined`.
 */
export function* unfilledParameters(service: object, seen = new Set<object>()): Generator<string> {
  const type = service.constructor as Class;
  if (seen.has(service) || !boundServices().some((entry) => entry.value === service && entry.type === type)) return;
  seen.add(service);

  const held = Object.values(service);
  const { owner, types } = constructorOf(type);
  // A factory of the user's may have filled them.
  const hasGap = held.some((value) => value === undefined || value instanceof ContainerInstance);
  for (const [index, reflected] of types.slice(0, hasGap ? owner.length : 0).entries()) {
    const isInjected = Container.handlers.some((handler) => handler.object === owner && handler.index === index);
    if (isInjected || isService(reflected)) continue;
    yield (
      `${type.name}, constructor parameter ${index + 1}: its type is not a class, so it receives undefined. ` +
      'Add @Inject(token), import the class without "type", or break a circular import. If it is optional, give it a default.'
    );
  }
  for (const value of held) if (typeof value === 'object' && value !== null) yield* unfilledParameters(value, seen);
}
