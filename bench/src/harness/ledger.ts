import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import type { Payload } from './client.js';

const JSON_OVERHEAD_BYTES = '{"serial":10000,"text":""}'.length;

/** Milliseconds on a clock that all processes of the machine share. */
export const now = (): number => performance.timeOrigin + performance.now();

/** Makes numbered payloads and records which of them ran, in one bit each. */
export class Ledger {
  issued = 0;
  ran = 0;
  readonly #text: string;
  #seen = new Uint8Array(2 ** 18);
  #repeats = 0;
  #firstRunAt: number | undefined;
  #waiter: { count: number; wake: () => void } | undefined;

  constructor(payloadBytes = 80) {
    // Random, so that Postgres cannot compress a large payload to nothing.
    this.#text = randomBytes(payloadBytes)
      .toString('base64')
      .slice(0, payloadBytes - JSON_OVERHEAD_BYTES);
  }

  issue(): Payload {
    if (this.issued === this.#seen.length * 8) this.#seen = new Uint8Array(this.#seen.buffer.transfer(this.issued / 4));
    return { serial: this.issued++, text: this.#text };
  }

  issueMany(count: number): Payload[] {
    return Array.from({ length: count }, () => this.issue());
  }

  /** The empty handler. */
  readonly handle = ({ serial }: Payload): void => this.record(serial);

  /** Notes that a job started, at the time `at` if that was in another process. */
  record(serial: number, at?: number): void {
    this.#firstRunAt ??= at ?? now();
    const byte = this.#seen[serial >>> 3] ?? 0;
    const bit = 1 << (serial & 7);
    if (byte & bit) this.#repeats++;
    else this.ran++;
    this.#seen[serial >>> 3] = byte | bit;
    if (this.ran === this.#waiter?.count) this.#waiter.wake();
  }

  /** When the first job since {@link resetClock} started. */
  get firstRunAt(): number {
    assert(this.#firstRunAt, 'No job ran');
    return this.#firstRunAt;
  }

  resetClock(): void {
    this.#firstRunAt = undefined;
  }

  /** Waits until `count` jobs have run or `limitMs` has passed, and says whether they have. One caller at a time. */
  async until(count: number, limitMs: number): Promise<boolean> {
    if (this.ran >= count) return true;
    const { promise, resolve } = Promise.withResolvers<void>();
    const timer = setTimeout(resolve, limitMs);
    this.#waiter = { count, wake: resolve };
    await promise;
    clearTimeout(timer);
    return this.ran >= count;
  }

  /** Like {@link until}, but throws if the jobs do not run within a minute. */
  async expect(count = this.issued): Promise<void> {
    assert(await this.until(count, 60_000), `Only ${this.ran} of ${count} jobs ran`);
  }

  assertNoRepeats(): void {
    assert(this.#repeats === 0, `${this.#repeats} runs were repeats`);
  }
}
