import { InvalidPayloadError } from './errors.js';

/** The keys that lead from a payload's root to one value in it. */
export type PayloadPath = readonly (string | number)[];

export interface EncodedPayload {
  readonly json: string;
  /** Where the dates are. They are noted beside the JSON so that other readers see plain data. */
  readonly dates: readonly PayloadPath[] | undefined;
}

const MAX_DEPTH = 256;

/** @throws InvalidPayloadError, with the path, for anything that JSON would drop or change. */
export function encodePayload(value: unknown, jobName: string, maxBytes: number, root = 'payload'): EncodedPayload {
  const audit = new PayloadAudit(jobName, maxBytes, root);
  audit.visit(value);
  const json = JSON.stringify(value) ?? audit.refuse('has no JSON form');
  // A UTF-16 unit takes at most three bytes, so small payloads skip the count.
  if (json.length * 3 > maxBytes && Buffer.byteLength(json) > maxBytes) audit.refuseSize();
  return { json, dates: audit.dates };
}

export function decodePayload(json: string, dates: readonly PayloadPath[] | undefined): unknown {
  const payload: unknown = JSON.parse(json);
  if (!dates) return payload;
  const holder = { payload };
  for (const path of dates) reviveDate(holder, ['payload', ...path]);
  return holder.payload;
}

/** Follows own properties only, because another tool may have edited the stored payload. */
function reviveDate(holder: unknown, [key = '', ...rest]: PayloadPath): void {
  if (typeof holder !== 'object' || holder === null || !Object.hasOwn(holder, key)) return;
  const value: unknown = Reflect.get(holder, key);
  if (rest.length > 0) reviveDate(value, rest);
  else if (typeof value === 'string') Reflect.set(holder, key, new Date(value));
}

export function formatPath(root: string, path: readonly PropertyKey[]): string {
  const step = (key: PropertyKey): string => {
    if (typeof key !== 'string') return `[${String(key)}]`;
    return /^[A-Za-z_$][\w$]{0,79}$/.test(key) ? `.${key}` : `[${JSON.stringify(key.slice(0, 80))}]`;
  };
  return root + path.map(step).join('');
}

/** Walks a payload as `JSON.stringify` will, and stops at the first thing that would not come back the same. */
class PayloadAudit {
  dates: PayloadPath[] | undefined;
  private readonly path: (string | number)[] = [];
  private readonly ancestors: object[] = [];
  /** A lower bound on the JSON's size, so that an oversized payload is refused before it is serialized. */
  private size = 0;

  constructor(
    private readonly jobName: string,
    private readonly maxBytes: number,
    private readonly root: string,
  ) {}

  visit(value: unknown): void {
    if (value === undefined) {
      if (typeof this.path.at(-1) === 'number') this.refuse('is undefined, which an array would store as null');
      return;
    }
    this.size += typeof value === 'string' ? value.length + 2 : 1;
    if (this.size > this.maxBytes) this.refuseSize();
    switch (typeof value) {
      case 'string':
      case 'boolean':
        return;
      case 'number':
        if (!Number.isFinite(value)) this.refuse(`is ${value}, which JSON cannot hold`);
        return;
      case 'object':
        if (value !== null) this.visitObject(value);
        return;
      default:
        this.refuse(`is a ${typeof value}, which JSON cannot hold`);
    }
  }

  refuse(problem: string): never {
    throw new InvalidPayloadError(this.jobName, formatPath(this.root, this.path), problem);
  }

  refuseSize(): never {
    throw new InvalidPayloadError(this.jobName, this.root, `is larger than maxPayloadBytes (${this.maxBytes})`);
  }

  private visitObject(value: object): void {
    if (this.ancestors.includes(value)) this.refuse('refers to an object that contains it (a cycle)');
    if (value instanceof Date) {
      if (Number.isNaN(value.getTime())) this.refuse('is an invalid Date');
      this.dates ??= [];
      this.dates.push([...this.path]);
      return;
    }
    if (this.ancestors.length >= MAX_DEPTH) this.refuse(`is nested deeper than ${MAX_DEPTH} levels`);
    this.ancestors.push(value);
    if ('toJSON' in value && typeof value.toJSON === 'function' && !Buffer.isBuffer(value)) {
      this.visitReplacement(value.toJSON(String(this.path.at(-1) ?? '')));
    } else {
      this.visitMembers(value);
    }
    this.ancestors.pop();
  }

  /** JSON calls `toJSON` once, and takes the members of the result even if that has a `toJSON` too. */
  private visitReplacement(replacement: unknown): void {
    if (typeof replacement === 'object' && replacement !== null) this.visitMembers(replacement);
    else this.visit(replacement);
  }

  private visitMembers(value: object): void {
    if (Array.isArray(value)) {
      for (let index = 0; index < value.length; index++) this.visitMember(index, value[index]);
      return;
    }
    if (Object.prototype.toString.call(value) !== '[object Object]' || value instanceof Error) {
      this.refuse(`is an instance of ${value.constructor?.name}, which JSON cannot hold; convert it to plain data`);
    }
    for (const key of Object.keys(value)) this.visitMember(key, (value as Record<string, unknown>)[key]);
  }

  private visitMember(key: string | number, member: unknown): void {
    this.path.push(key);
    this.visit(member);
    this.path.pop();
  }
}
