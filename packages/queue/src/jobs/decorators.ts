import { ConfigurationError, InvalidOptionError } from './errors.js';
import type { JobContext } from './job-context.js';
import {
  jobRules,
  type QueueJobOptions,
  type QueueJobType,
  type QueueWorkerOptions,
  runRules,
  storedName,
} from './job-options.js';
import { callable, check, checkOptions } from './rules.js';

/** What `@QueueWorker` recorded about a worker class. */
export interface WorkerDeclaration {
  readonly workerName: string;
  readonly jobType: QueueJobType;
  readonly options: QueueWorkerOptions;
}

/** `handle` is typed as a property because methods compare loosely, which would let a wrong job class through. */
type WorkerType<Job> = abstract new (...args: never[]) => { handle: (job: Job, context: JobContext) => unknown };

type JobDeclaration = QueueJobOptions & { readonly jobName: string };

const jobDeclarations = new WeakMap<object, JobDeclaration>();
const workerDeclarations = new WeakMap<object, WorkerDeclaration>();

/**
 * Puts job options on the job class, so that a process without the worker can enqueue it.
 * @throws InvalidOptionError for a bad option, and ConfigurationError if the job name would be a minified class name.
 */
export function QueueJob(
  options: QueueJobOptions = {},
): (jobType: QueueJobType, context: ClassDecoratorContext) => void {
  return (jobType, context) => {
    const className = nameOfDecorated(jobType, context);
    checkOptions(`@QueueJob on ${className}`, options, jobRules);
    jobDeclarations.set(jobType, { ...options, jobName: options.jobName ?? deriveJobName(className, '@QueueJob') });
  };
}

/**
 * Marks a class whose `handle(job, context)` runs jobs of `jobType`.
 * @throws InvalidOptionError for a bad option, or for a job option that belongs on the job's `@QueueJob`.
 */
export function QueueWorker<Job extends object>(
  jobType: QueueJobType<Job>,
  options: QueueWorkerOptions<NoInfer<Job>> = {},
): (workerType: WorkerType<Job>, context: ClassDecoratorContext) => void {
  return (workerType, context) => {
    const workerName = nameOfDecorated(workerType, context);
    const owner = `@QueueWorker on ${workerName}`;
    check(owner, 'the job class', jobType, { ...callable, expected: 'a class' });
    checkOptions<QueueWorkerOptions>(owner, options, { ...jobRules, ...runRules });
    const misplaced = Object.entries(options).find(([name, value]) => name in jobRules && value !== undefined);
    if (misplaced && jobDeclarations.has(jobType)) {
      throw new InvalidOptionError(
        `${owner}: ${misplaced[0]} must go on the @QueueJob of ${jobType.name}, where every producer sees it`,
      );
    }
    if (workerDeclarations.has(workerType)) {
      throw new ConfigurationError(`${owner}: a worker class handles one job class, but is decorated twice`);
    }
    workerDeclarations.set(workerType, { workerName, jobType, options });
  };
}

/** Only a legacy decorator gets no context, and fluo cannot read what those record either. */
function nameOfDecorated(type: { readonly name: string }, context: ClassDecoratorContext | undefined): string {
  if (context) return context.name ?? type.name;
  throw new ConfigurationError(`${type.name} is compiled with legacy decorators; turn off experimentalDecorators`);
}

export const jobDeclarationOf = (jobType: object): JobDeclaration | undefined => jobDeclarations.get(jobType);

export const workerDeclarationOf = (workerType: object): WorkerDeclaration | undefined =>
  workerDeclarations.get(workerType);

/** A minifier hands out short names in order, so after the next build they would point at other classes' jobs. */
export function deriveJobName(className: string, owner: string): string {
  if (className.length <= 2) {
    throw new ConfigurationError(
      `${owner}: the job class name '${className}' looks minified and could change between builds; set jobName`,
    );
  }
  check(owner, 'the job class name', className, storedName);
  return className;
}
