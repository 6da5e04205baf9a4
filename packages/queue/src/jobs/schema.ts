import type { StandardSchemaV1 } from '@standard-schema/spec';
import { InvalidPayloadError } from './errors.js';
import { formatPath } from './payload.js';

/** @throws InvalidPayloadError with the path of the first thing that the schema objects to. */
export async function checkSchema(schema: StandardSchemaV1, payload: unknown, jobName: string): Promise<void> {
  const { issues } = await schema['~standard'].validate(payload);
  if (!issues) return;
  const [first] = issues;
  const path = (first?.path ?? []).map((step) => (typeof step === 'object' ? step.key : step));
  throw new InvalidPayloadError(jobName, formatPath('payload', path), `fails its schema: ${first?.message}`);
}
