import { randomUUID } from 'node:crypto';
import { inject } from 'vitest';
import { type Binary, describeMissing, findBinary } from './binaries.js';
import { createDatabase } from './postgres.js';

/** Whether all these programs are installed. Use it as `describe.runIf(available('redis'))`. */
export function available(...binaries: Binary[]): boolean {
  return binaries.every((binary) => findBinary(binary));
}

function sharedUrl(binary: 'postgres' | 'redis'): string {
  const url = inject('sharedServers')[binary];
  if (!url) throw new Error(describeMissing(binary));
  return url;
}

/** The Postgres that all test files share. Take a {@link uniqueName} schema; start your own server to break one. */
export const sharedPostgresUrl = (): string => sharedUrl('postgres');

/** The Redis that all test files share. Take a {@link uniqueName} prefix; start your own server to break one. */
export const sharedRedisUrl = (): string => sharedUrl('redis');

/** The URL of a new, empty database on the shared Postgres. A new schema is cheaper where it will do. */
export const freshDatabaseUrl = (): Promise<string> => createDatabase(sharedPostgresUrl());

/** A name no other test uses, valid as a Postgres schema, a Redis prefix or a queue name. */
export const uniqueName = (): string => `t${randomUUID().replaceAll('-', '').slice(0, 16)}`;
