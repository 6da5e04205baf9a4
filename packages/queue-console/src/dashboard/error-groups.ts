import { groupBy } from '@fluojs/queue/driver';
import type { QueueDeadLetterRecord } from '@fluojs/queue/standalone';

/** Dead letters that failed the same way, newest first. */
export interface ErrorGroup {
  /** The message, with `…` in place of what differs from job to job. */
  readonly message: string;
  readonly records: readonly [QueueDeadLetterRecord, ...QueueDeadLetterRecord[]];
}

const MAX_MESSAGE_LENGTH = 500;
const WORD = /[\w@.+-]*\w/g;
const ENDS_AS_STATUS = /\b(http|status|code|error|answered|responded|returned|with)\W*$/i;

/** Blanks out ids, numbers and addresses. A status code stays, since a 404 and a 503 call for different remedies. */
function patternOf(message: string): string {
  const head = message.slice(0, MAX_MESSAGE_LENGTH);
  return head.replace(WORD, (word, offset: number) => {
    const isStatus = /^[45]\d\d$/.test(word) && (offset === 0 || ENDS_AS_STATUS.test(head.slice(0, offset)));
    const isName = /^[a-z]+\d$/i.test(word);
    return /[\d@]/.test(word) && !isStatus && !isName ? '…' : word;
  });
}

/** The largest group comes first. */
export function groupByError(records: readonly QueueDeadLetterRecord[]): ErrorGroup[] {
  const byPattern = groupBy(records, ({ errorMessage }) => patternOf(errorMessage));
  const groups = [...byPattern].map(([pattern, members]) => {
    const group = members as [QueueDeadLetterRecord, ...QueueDeadLetterRecord[]];
    const { errorMessage } = group[0];
    const alike = group.every((record) => record.errorMessage === errorMessage);
    return { message: alike ? errorMessage : pattern, records: group };
  });
  return groups.sort((one, other) => other.records.length - one.records.length);
}
