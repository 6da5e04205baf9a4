import { HTTPException } from 'hono/http-exception';

/** The query of a page, or the body of a form. */
export type Fields = Readonly<Record<string, string | undefined>>;

export const badRequest = (message: string): HTTPException => new HTTPException(400, { message });

export function requiredField(fields: Fields, name: string): string {
  const value = fields[name];
  if (!value) throw badRequest(`The request has no "${name}".`);
  return value;
}
