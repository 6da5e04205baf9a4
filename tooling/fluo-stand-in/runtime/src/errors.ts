/** An error named as fluo names it. */
export function fluoError(name: string, message: string): Error {
  return Object.assign(new Error(message), { name });
}

export const describe = (token: unknown): string => (typeof token === 'function' ? token.name : String(token));
