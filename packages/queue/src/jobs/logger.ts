/** Where the queue reports. fluo's `ApplicationLogger` and `console` both fit. It is never given a payload or a password. */
export interface QueueLogger {
  log(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}
