function refuse(message: string): never {
  console.error(message);
  process.exit(2);
}

/** The names that a comma-separated flag picks, or all of them without the flag. */
export function pick<Name extends string>(
  flag: string,
  value: string | undefined,
  from: Record<Name, unknown>,
): Name[] {
  const names = Object.keys(from) as Name[];
  const wanted = value?.split(',') ?? names;
  const unknown = wanted.find((name) => !Object.hasOwn(from, name));
  if (unknown !== undefined) refuse(`--${flag} has no '${unknown}'. Choose from: ${names.join(', ')}`);
  return names.filter((name) => wanted.includes(name));
}

export function positive(flag: string, value: string | undefined, fallback: number): number {
  const number = Number(value ?? fallback);
  return number > 0 && Number.isFinite(number) ? number : refuse(`--${flag} must be a positive number, not '${value}'`);
}
