/** The settings that `Program` gave this process. From here on it also ends when its parent does. */
export function readSettings<Settings>(): Settings {
  process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
  // The channel must not be what keeps the process alive, or a leaked timer or socket would go unnoticed.
  process.channel?.unref();
  return JSON.parse(process.argv[2] as string);
}
