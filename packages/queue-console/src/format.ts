import type { DriverName, JobState, QueueScheduleInfo } from '@fluojs/queue/standalone';

/** In the order that an operator reads them. */
export const JOB_STATES = ['waiting', 'active', 'delayed', 'completed', 'dead'] as const satisfies JobState[];

export const STORE_LABELS: Record<DriverName, string> = { bullmq: 'Redis', database: 'Postgres' };

const numbers = new Intl.NumberFormat('en-US');

export const formatCount = (count: number): string => numbers.format(count);

export const plural = (count: number, noun: string): string => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export const capitalize = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

export const shorten = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length - 1).toWellFormed()}…` : text;

/** A character as JSON would escape it. */
export const escaped = (character: string): string =>
  character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** The two largest units, such as `3m 20s`. */
export function formatDuration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const [minutes, hours, days] = [Math.floor(seconds / 60), Math.floor(seconds / 3600), Math.floor(seconds / 86_400)];
  if (days > 0) return `${days}d ${hours % 24}h`;
  if (hours > 0) return `${hours}h ${minutes % 60}m`;
  if (minutes > 0) return `${minutes}m ${seconds % 60}s`;
  return seconds > 0 ? `${seconds}s` : '<1s';
}

/** Such as `in 5s` or `2h 10m ago`. */
export function formatRelative(time: Date): string {
  const ahead = time.getTime() - Date.now();
  if (Math.abs(ahead) < 1000) return 'now';
  return ahead > 0 ? `in ${formatDuration(ahead)}` : `${formatDuration(-ahead)} ago`;
}

export const describeCron = ({ cron, timezone }: QueueScheduleInfo): string => `${cron} (${timezone})`;
