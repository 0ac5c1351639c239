import { VERSION_NEUTRAL, VersioningType } from '@nestjs/common';
import type { RequestMethod, Type } from '@nestjs/common';
import { RoutePathFactory } from '@nestjs/core/router/route-path-factory';
import type { Application } from '../application';
import type { Component } from '../components';

/** Where a route is served. Of several paths or versions, the first is used. */
export interface RouteAddress {
  /** With its parameters, and with the global prefix and the version once `main.ts` has set them. */
  path: string;
  /** Those that pick the route's version. */
  headers: Record<string, string>;
}

export function addressOf(component: Component, handler: object, { config, modules }: Application): RouteAddress {
  const controller = component.metatype as Type;
  const module = component.host!.metatype;
  const versioning = config.getVersioning();
  const factory = new RoutePathFactory(config);
  const route = {
    globalPrefix: config.getGlobalPrefix().replace(/^(?=[^/])/, '/'),
    modulePath:
      Reflect.getMetadata(`__module_path__${modules.applicationId}`, module) ??
      Reflect.getMetadata('__module_path__', module),
    ctrlPath: firstOf(Reflect.getMetadata('path', controller)),
    methodPath: firstOf(Reflect.getMetadata('path', handler)),
    controllerVersion: Reflect.getMetadata('__version__', controller) ?? versioning?.defaultVersion,
    methodVersion: Reflect.getMetadata('__version__', handler),
    versioningOptions: versioning,
  };
  const [path] = factory.create(route, Reflect.getMetadata('method', handler) as RequestMethod);
  const version = [factory.getVersion(route)].flat().find((each): each is string => each !== VERSION_NEUTRAL);
  const headers: RouteAddress['headers'] = {};
  if (version && versioning?.type === VersioningType.HEADER) headers[versioning.header.toLowerCase()] = version;
  if (version && versioning?.type === VersioningType.MEDIA_TYPE)
    headers.accept = `application/json;${versioning.key}${version}`;
  return { path, headers };
}

function firstOf(paths: string | string[]): string {
  return [paths].flat()[0];
}
