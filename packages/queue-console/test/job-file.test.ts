import { describe, expect, it } from 'vitest';
import { parseJobFile } from '../src/command/job-file.js';

const parse = (input, encoding?) => parseJobFile(Buffer.from(input), 'jobs.json', encoding);
const jobs = [{ to: 'Zoë', tags: [{ n: 1.5 }] }, { to: 'line\u2028break' }];
const lines = jobs.map((job) => JSON.stringify(job));

describe('an input file', () => {
  it.each([
    ['JSON Lines', lines.join('\n')],
    ['CRLF, blank lines and a byte order mark', `\uFEFF\r\n${lines.join('\r\n\r\n')}\r\n  \r\n`],
    ['an indented array', JSON.stringify(jobs, null, '\t')],
    ['indented objects in a row, as jq prints them', jobs.map((job) => JSON.stringify(job, null, 2)).join('\n')],
  ])('is read as %s', (_, input) => {
    expect(parse(input).map(({ payload }) => payload)).toEqual(jobs);
  });

  it.each([
    ['windows-1252', Buffer.from('{"to":"Zoë \x80"}', 'latin1')],
    ['utf-16le', Buffer.from('\uFEFF{"to":"Zoë €"}', 'utf16le')],
  ])('in %s is read once that is named, and refused until then', (encoding, input) => {
    expect(parse(input, encoding)).toEqual([{ line: 1, payload: { to: 'Zoë €' } }]);
    expect(() => parse(input)).toThrow(`--encoding ${encoding}`);
    expect(() => parse(input, 'utf-8')).toThrow('is not utf-8 text');
  });

  it('may hold the replacement character', () => {
    expect(parse('{"to":"\uFFFD"}')).toEqual([{ line: 1, payload: { to: '\uFFFD' } }]);
  });

  it.each([
    ['{}\n\n{"password": hunter2}', /line 3: .*outside double quotes/],
    ['{}\n{"a": 1\n{"a": 2}', /line 3: .*starts on line 2/],
    ['{}\n{"a": 1,}', /line 2: .*property name/],
    ['{}\n}\n{}', /line 2: /],
    ['{}]\n{}', /line 2: .*closes nothing/],
    ['[\n{},\n{}', /line 3: .*"]" is missing/],
    ['{}\n42', /line 2: each job must be a JSON object/],
    ['{}\n{"id": 9007199254740993}', /line 2: .*put it in quotes/],
    ['{}\n{"id": 1e999}', /line 2: .*put it in quotes/],
    [`{}\n{"a":${'['.repeat(100_000)}`, /line 2: .*nested deeper/],
  ])('is refused with its bad line named (%#)', (input, message) => {
    expect(() => parse(input)).toThrow(message);
    expect(() => parse(input)).not.toThrow(/hunter2/);
  });
});
