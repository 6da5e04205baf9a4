import type { DashboardOptions, JobContents } from './options.js';

type Job = JobContents & { readonly queue: string; readonly jobName: string };

/** Gives the job with only those contents that the `redact` option lets through. */
export function redactJob<Shown extends Job>(job: Shown, redact: DashboardOptions['redact']): Shown {
  if (!redact) return job;
  const contents = contentsOf(job);
  try {
    const shown = contentsOf(redact(contents, { queue: job.queue, jobName: job.jobName }));
    return { ...job, ...shown, errorMessage: shown.errorMessage ?? (job.errorMessage && '[hidden]') };
  } catch {
    return { ...job, ...contentsOf({ errorMessage: job.errorMessage && '[hidden: the redact hook threw]' }) };
  }
}

function contentsOf({ payload, progress, result, errorMessage, errorStack }: JobContents): JobContents {
  return { payload, progress, result, errorMessage, errorStack };
}
