import { inspect } from 'node:util';
import { InvalidOptionError } from './errors.js';

/** What one option must be. */
export interface Rule {
  /** Completes the sentence "… must be". */
  readonly expected: string;
  accepts(value: unknown): boolean;
  /** For an option that is itself a set of options. */
  readonly fields?: Readonly<Record<string, Rule>>;
  readonly required?: boolean;
  /** The value may hold a password, so messages give only its type. */
  readonly secret?: boolean;
}

/** One rule for each option of `Options`. */
export type Rules<Options> = { readonly [Name in keyof Options]-?: Rule };

/** Builds a rule from its wording and its test. */
export const rule = (expected: string, accepts: (value: unknown) => boolean): Rule => ({ expected, accepts });

export const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The largest value that both a Node timer and a Postgres integer hold. */
const INT32_MAX = 2 ** 31 - 1;

/** A whole number within bounds. */
export const integer = (min: number, max = INT32_MAX): Rule =>
  rule(
    `an integer from ${min} to ${max}`,
    (value) => typeof value === 'number' && Number.isInteger(value) && value >= min && value <= max,
  );

export const between = (min: number, max: number): Rule =>
  rule(`a number from ${min} to ${max}`, (value) => typeof value === 'number' && value >= min && value <= max);

export const oneOf = (...choices: readonly unknown[]): Rule =>
  rule(choices.map((choice) => inspect(choice)).join(' or '), (value) => choices.includes(value));

export const either = (...rules: readonly Rule[]): Rule =>
  rule(rules.map(({ expected }) => expected).join(', or '), (value) => rules.some((each) => each.accepts(value)));

export const listOf = (item: Rule): Rule =>
  rule(`an array in which each item is ${item.expected}`, (value) => Array.isArray(value) && value.every(item.accepts));

export const shape = <Options>(fields: Rules<Options>): Rule => ({ ...rule('an object', isObject), fields });

export const required = (optional: Rule): Rule => ({ ...optional, required: true });

/** `true` or `false`. */
export const flag = oneOf(true, false);

export const callable = rule('a function', (value) => typeof value === 'function');

/** A string with something other than white space in it. */
export const text = rule('a non-empty string', (value) => typeof value === 'string' && value.trim() !== '');

/** @throws InvalidOptionError naming `owner`, the option, the rule and the value. */
export function check(owner: string, name: string, value: unknown, expectation: Rule): void {
  if (!expectation.accepts(value)) {
    const shown = expectation.secret ? `a value of type ${typeof value}` : show(value);
    throw new InvalidOptionError(`${owner}: ${name} must be ${expectation.expected}, but got ${shown}`);
  }
  if (expectation.fields) checkFields(owner, `${name}.`, value as Record<string, unknown>, expectation.fields);
}

/**
 * Checks a set of options. `undefined` means "not given", for the set and for each option.
 * @throws InvalidOptionError for an unknown option or a broken rule.
 */
export function checkOptions<Options>(owner: string, options: Options | undefined, rules: Rules<Options>): void {
  if (options === undefined) return;
  if (!isObject(options)) {
    throw new InvalidOptionError(`${owner}: options must be an object, but got a value of type ${typeof options}`);
  }
  checkFields(owner, '', options, rules);
}

function checkFields(
  owner: string,
  prefix: string,
  options: Record<string, unknown>,
  rules: Readonly<Record<string, Rule>>,
): void {
  for (const name of Object.keys(options)) {
    if (Object.hasOwn(rules, name)) continue;
    const known = Object.keys(rules).join(', ');
    throw new InvalidOptionError(`${owner}: unknown option ${show(prefix + name)}; the options are ${known}`);
  }
  for (const name in rules) {
    const expectation = rules[name] as Rule;
    if (options[name] !== undefined || expectation.required) check(owner, prefix + name, options[name], expectation);
  }
}

const show = (value: unknown): string =>
  inspect(value, { depth: 0, maxStringLength: 80, maxArrayLength: 5, breakLength: Number.POSITIVE_INFINITY });
