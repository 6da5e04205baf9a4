import type { Queue, QueueDeadLetterSelection } from '@fluojs/queue/standalone';
import { plural } from '../format.js';
import { badRequest, type Fields, requiredField } from './fields.js';

/** What the operator is asked before a change that cannot be undone. */
export interface Question {
  readonly title: string;
  readonly consequence: string;
  readonly answer: string;
}

/** A change that a form can ask for. */
interface Action {
  ask?(fields: Fields): Question | undefined;
  /** Resolves with the number of jobs that it changed, if it is about jobs. */
  run(queue: Queue, fields: Fields): Promise<unknown>;
  report(count: number): string;
}

/** `ids` is one id a line, or `*`. It is never optional, so that a form that lost it does not mean "all". */
function selectionOf(fields: Fields): QueueDeadLetterSelection {
  const ids = requiredField(fields, 'ids');
  return { queue: requiredField(fields, 'queue'), ids: ids === '*' ? undefined : ids.split(/\r?\n/) };
}

function describeSelection(fields: Fields): string {
  const { ids, queue } = selectionOf(fields);
  const noun = `dead ${requiredField(fields, 'name')} job`;
  return `${ids ? plural(ids.length, noun) : `every ${noun}`} in ${queue}`;
}

const ALREADY_HANDLED = 'Nothing changed: those jobs are no longer dead.';

const actions = {
  pause: {
    run: (queue, fields) => queue.pause(requiredField(fields, 'queue')),
    report: () => 'Paused. Running jobs finish, and no new one starts.',
  },
  resume: {
    run: (queue, fields) => queue.resume(requiredField(fields, 'queue')),
    report: () => 'Resumed.',
  },
  cancel: {
    ask: (fields) => ({
      title: `Cancel job ${requiredField(fields, 'id')}?`,
      consequence: 'It is deleted for good and leaves no dead letter. If it is running, its handler is told to stop.',
      answer: 'Cancel the job',
    }),
    run: (queue, fields) => queue.cancel(requiredField(fields, 'queue'), requiredField(fields, 'id')),
    report: (count) => (count > 0 ? 'Cancelled the job.' : 'Nothing changed: the job had already finished.'),
  },
  replay: {
    ask: (fields) =>
      selectionOf(fields).ids
        ? undefined
        : {
            title: `Replay ${describeSelection(fields)}?`,
            consequence: 'They run again with their attempts reset, those beyond the newest 1,000 included.',
            answer: 'Replay all',
          },
    run: (queue, fields) => queue.replayDeadLetters(requiredField(fields, 'name'), selectionOf(fields)),
    report: (count) => (count > 0 ? `Replayed ${plural(count, 'job')}.` : ALREADY_HANDLED),
  },
  discard: {
    ask: (fields) => ({
      title: `Discard ${describeSelection(fields)}?`,
      consequence: 'A discarded job is deleted for good, with its payload, and cannot be replayed.',
      answer: 'Discard',
    }),
    run: (queue, fields) => queue.discardDeadLetters(requiredField(fields, 'name'), selectionOf(fields)),
    report: (count) => (count > 0 ? `Discarded ${plural(count, 'job')}.` : ALREADY_HANDLED),
  },
} satisfies Record<string, Action>;

export type ActionName = keyof typeof actions;

const isActionName = (name: string): name is ActionName => Object.hasOwn(actions, name);

export function actionNamed(name: string): Action {
  if (!isActionName(name)) throw badRequest('There is no such action.');
  return actions[name];
}

/** The outcome that a redirect carries in its query. It picks a sentence of ours, so a link cannot forge a message. */
export function noticeOf({ done = '', count = '' }: Fields): string | undefined {
  return isActionName(done) && /^\d{1,15}$/.test(count) ? actions[done].report(Number(count)) : undefined;
}
