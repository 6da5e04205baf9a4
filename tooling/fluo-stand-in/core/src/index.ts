export { getModuleMetadata, Inject, Module, Scope } from './metadata.js';
export type { AsyncModuleOptions, Constructor, MaybePromise, Token } from './types.js';
