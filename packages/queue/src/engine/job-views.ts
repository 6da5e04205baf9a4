import type { DeadLetter, StoredJob, StoredSchedule } from '../driver/records.js';
import { tickAfter } from '../jobs/cron.js';
import { readPayload } from './job-notes.js';
import type { QueueDeadLetterRecord, QueueJobInfo, QueueScheduleInfo } from './queue.js';
import { SCHEDULE_SYNC_MS } from './working/scheduler.js';

const dateOf = (time: number | undefined): Date | undefined => (time === undefined ? undefined : new Date(time));

/** Text that another tool stored, and that is not JSON, is shown as it is: one such job must not hide a whole page. */
function shown(payload: string | undefined, notes?: string): unknown {
  try {
    return payload === undefined ? undefined : readPayload({ payload, notes });
  } catch {
    return payload;
  }
}

export const toJobInfo = (job: StoredJob): QueueJobInfo => ({
  id: job.id,
  queue: job.queue,
  jobName: job.name,
  state: job.state,
  payload: shown(job.payload, job.notes),
  priority: job.priority,
  attemptsMade: job.attemptsMade,
  maxAttempts: job.maxAttempts,
  createdAt: new Date(job.createdAt),
  runAt: new Date(job.runAt),
  finishedAt: dateOf(job.finishedAt),
  progress: shown(job.progress),
  result: shown(job.result),
  errorMessage: job.failure?.message,
  errorStack: job.failure?.stack,
});

export const toDeadLetterRecord = (letter: DeadLetter): QueueDeadLetterRecord => ({
  jobId: letter.id,
  jobName: letter.name,
  queue: letter.queue,
  attemptsMade: letter.attemptsMade,
  errorMessage: letter.failure.message,
  errorStack: letter.failure.stack,
  failedAt: new Date(letter.failedAt).toISOString(),
  payload: shown(letter.payload, letter.notes),
});

export const toScheduleInfo = (schedule: StoredSchedule, now: number): QueueScheduleInfo => ({
  queue: schedule.queue,
  jobName: schedule.name,
  cron: schedule.cron,
  timezone: schedule.timezone,
  lastRunAt: dateOf(schedule.lastTick),
  nextRunAt: now - schedule.declaredAt > 3 * SCHEDULE_SYNC_MS ? undefined : new Date(tickAfter(schedule, now)),
});
