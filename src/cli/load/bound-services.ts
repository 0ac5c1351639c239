import { Container } from 'typedi';
import type { ServiceMetadata } from 'typedi';

/** The entries of the default container, which typedi has no public way to list. */
export function boundServices(): ServiceMetadata[] {
  return (Container.of() as unknown as { services: ServiceMetadata[] }).services;
}
