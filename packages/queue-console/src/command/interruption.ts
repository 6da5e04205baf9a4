/**
 * From now on, Ctrl-C and SIGTERM only abort the returned signal, so that work can end at a clean point.
 * A repeat does no more, because `npx` and `timeout` deliver one signal twice.
 */
export function catchInterruption(): AbortSignal {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => controller.abort(new Error('Interrupted')));
  return controller.signal;
}
