export { getClassDiMetadata } from './metadata.js';

// Nothing here serves HTTP, so routes are accepted and not kept. Tests on the real packages cover routing.

export function defineControllerMetadata(_controller: object, _metadata: { basePath: string }): void {}

export function defineRouteMetadata(_prototype: object, _key: string, _route: { method: 'GET'; path: string }): void {}
