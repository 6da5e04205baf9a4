export { type ApplicationLogger, bootstrapApplication, FluoFactory } from './application.js';
export { APPLICATION_LOGGER } from './internal.js';
export { type CompiledModule, defineModule, type ModuleType } from './module-graph.js';
export type { PlatformComponent, PlatformHealthReport, PlatformReadinessReport, PlatformSnapshot } from './platform.js';
