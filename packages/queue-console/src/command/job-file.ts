import { TextDecoder } from '@exodus/bytes/encoding.js';
import { printParseErrorCode, visit } from 'jsonc-parser';
import { usageError } from './exit.js';

/** One job of an input file. */
export interface JobEntry {
  readonly line: number;
  readonly payload: object;
}

// The engine's limits, checked here as well because a file is stored in several steps and must be refused as a whole.
const MAX_PAYLOAD_BYTES = 16 * 1024 * 1024;
const MAX_DEPTH = 256;

const SYNTAX_FAULTS: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  InvalidSymbol: 'there is text outside double quotes, such as NaN, None or a Markdown fence',
  InvalidCommentToken: 'JSON has no comments',
  PropertyNameExpected: 'a property name is missing, or a comma is one too many',
  ValueExpected: 'a value is missing, or a comma is one too many',
  ColonExpected: 'a colon is missing',
  CommaExpected: 'a comma or a closing bracket is missing',
  CloseBraceExpected: 'a "}" is missing',
  CloseBracketExpected: 'a "]" is missing',
  EndOfFileExpected: 'a "]" closes nothing',
  UnexpectedEndOfString: 'a string is not closed',
  InvalidCharacter: 'a string holds a raw tab or control character',
  InvalidEscapeCharacter: 'a backslash is not doubled',
};

type Refuse = (line: number, problem: string) => never;

/**
 * Reads the payloads of a file of JSON objects: one, an array of them, or one after another as in JSON Lines.
 * @throws CommandError naming the first bad line. It never quotes the file, which may hold secrets.
 */
export function parseJobFile(bytes: Uint8Array, fileName: string, encoding = 'utf-8'): JobEntry[] {
  const refuse: Refuse = (line, problem) => {
    throw usageError(`${fileName}, line ${line}: ${problem}. Nothing was enqueued.`);
  };
  return findPayloads(decode(bytes, fileName, encoding).trimEnd(), refuse);
}

function decode(bytes: Uint8Array, fileName: string, encoding: string): string {
  try {
    // Node's own decoder misreads windows-1252 in some releases.
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    throw usageError(
      `${fileName} is not ${encoding} text. Name its encoding, as in --encoding utf-16le (Windows PowerShell) or --encoding windows-1252. Nothing was enqueued.`,
    );
  }
}

function findPayloads(text: string, refuse: Refuse): JobEntry[] {
  // As the items of one array, values that follow each other lack only their commas.
  const source = `[${text}]`;
  const entries: JobEntry[] = [];
  let arrayDepth = 0;
  let job: { readonly line: number; readonly offset: number; depth: number } | undefined;

  const notAnObject = (line: number) => refuse(line + 1, 'each job must be a JSON object, such as {"id": 1}');
  const descend = (line: number) => {
    if (job && ++job.depth > MAX_DEPTH) refuse(line + 1, `the job is nested deeper than ${MAX_DEPTH} levels`);
  };

  visit(
    source,
    {
      onObjectBegin(offset, _length, line) {
        job ??= { line: line + 1, offset, depth: 0 };
        descend(line);
      },
      onObjectEnd(offset) {
        if (!job || --job.depth > 0) return;
        const json = source.slice(job.offset, offset + 1);
        const payload = JSON.parse(json) as object;
        if (Buffer.byteLength(JSON.stringify(payload)) > MAX_PAYLOAD_BYTES)
          refuse(job.line, 'the job is larger than 16 MiB');
        entries.push({ line: job.line, payload });
        job = undefined;
      },
      onArrayBegin(_offset, _length, line) {
        if (job) descend(line);
        else if (++arrayDepth > 2) notAnObject(line);
      },
      onArrayEnd() {
        if (job) job.depth--;
        else arrayDepth--;
      },
      onLiteralValue(value: unknown, offset, length, line) {
        if (!job) notAnObject(line);
        if (typeof value === 'number' && !survivesParsing(value, source.slice(offset, offset + length))) {
          refuse(line + 1, 'a number is too large to keep its digits; put it in quotes');
        }
      },
      onError(code, _offset, _length, line, column) {
        const fault = printParseErrorCode(code);
        if (!job && fault === 'CommaExpected') return;
        const problem = `this is not valid JSON: ${SYNTAX_FAULTS[fault] ?? 'it is malformed'}`;
        // A line that is cut short shows only on the next, so both are named.
        if (job && job.line <= line) refuse(line + 1, `${problem}, in the job that starts on line ${job.line}`);
        refuse(line + 1, `${problem} (column ${line === 0 ? column : column + 1})`);
      },
    },
    { disallowComments: true },
  );
  return entries;
}

const survivesParsing = (value: number, digits: string): boolean =>
  /^-?\d+$/.test(digits) ? Number.isSafeInteger(value) : Number.isFinite(value);
