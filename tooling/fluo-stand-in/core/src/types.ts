export type Constructor<T = unknown> = new (...args: never[]) => T;

export type Token<T = unknown> = string | symbol | Constructor<T>;

export type MaybePromise<T> = T | Promise<T>;

export interface AsyncModuleOptions<T> {
  inject?: Token[];
  useFactory(...dependencies: unknown[]): MaybePromise<T>;
}

export type ProviderScope = 'singleton' | 'request' | 'transient';

export type Provider =
  | Constructor
  | { provide: Token; useClass: Constructor; inject?: Token[]; scope?: ProviderScope; multi?: boolean }
  | {
      provide: Token;
      useFactory(...dependencies: unknown[]): unknown;
      inject?: Token[];
      scope?: ProviderScope;
      multi?: boolean;
      resolverClass?: Constructor;
    }
  | { provide: Token; useValue: unknown; multi?: boolean }
  | { provide: Token; useExisting: Token };

export interface ModuleDefinition {
  imports?: Constructor[];
  providers?: Provider[];
  controllers?: Constructor[];
  exports?: Token[];
  global?: boolean;
}
