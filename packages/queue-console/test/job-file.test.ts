import { describe, expect, it } from 'vitest';
import { parseJobFile } from '../src/command/job-file.js';

const parse = (input, encoding?) => parseJobFile(Buffer.from(input), 'jobs.json', encoding);
const jobs = [{ to: 'Zoë', tags: [{ n: 1.5 }] }, { to: 'line\u2028break' }];
const lines = jobs.map((job) => JSON.stringify(job));

describe('an input file', () => {
  it.each([
    ['JSON Lines', lines.join('\n')],
    ['CRLF, blank lines and a byte order mark', `\uFEFF\r\n${lines.join('\r\n\r\n')}\r\n  \r\n`],
    ['UTF-16, as PowerShell writes it', Buffer.from(`\uFEFF${lines.join('\r\n')}`, 'utf16le')],
    ['an indented array', JSON.stringify(jobs, null, '\t')],
    ['indented objects in a row, as jq prints them', jobs.map((job) => JSON.stringify(job, null, 2)).join('\n')],
  ])('is read as %s', (_, input) => {
    expect(parse(input).map(({ payload }) => payload)).toEqual(jobs);
  });

  it('is read in a named encoding', () => {
    expect(parse(Buffer.from('{"to":"Zoë"}', 'latin1'), 'windows-1252')).toEqual([{ line: 1, payload: { to: 'Zoë' } }]);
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
    [Buffer.from('{}\n{"to":"Zoë"}', 'latin1'), /line 2: .*--encoding/],
  ])('is refused with its bad line named (%#)', (input, message) => {
    expect(() => parse(input)).toThrow(message);
    expect(() => parse(input)).not.toThrow(/hunter2/);
  });
});
