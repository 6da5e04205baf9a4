import type { Redis } from 'ioredis';
import { EVEN_IF_FULL, isWorkerScript } from './full-redis.js';

/** BullMQ's script that fetches a job. */
export const FETCH = 'moveToActive';

/** Runs a script's unchanged text once. An error becomes that run's reply, so the other runs keep theirs. */
const asAttempt = (lua: string): string => `
local function script(KEYS, ARGV)
${lua}
end
local function attempt(keys, args)
  local succeeded, reply = pcall(script, keys, args)
  if succeeded then return reply or false end
  return type(reply) == 'table' and reply or { err = reply }
end`;

/**
 * KEYS and the first of ARGV are those of the first run. Then come the places, counting keys too, in which later runs
 * differ from it, their values run by run, and how many runs, values per run and places there are.
 */
const RUN_EACH = `
local runs, argCount, placeCount = tonumber(ARGV[#ARGV - 2]), ARGV[#ARGV - 1] - #KEYS, tonumber(ARGV[#ARGV])
local keys, args, places = { unpack(KEYS) }, { unpack(ARGV, 1, argCount) }, {}
for index = 1, placeCount do places[index] = tonumber(ARGV[argCount + index]) end
local replies, keyCount, read = { attempt(keys, args) }, #keys, argCount + placeCount
for run = 2, runs do
  for _, place in ipairs(places) do
    read = read + 1
    if place <= keyCount then keys[place] = ARGV[read] else args[place - keyCount] = ARGV[read] end
  end
  replies[run] = attempt(keys, args)
end
return replies`;

/** Repeats a fetch until it gives no job. The last two of ARGV limit the number of jobs and their bytes. */
const FETCH_MANY = `
local limit, bytesLeft, replies = tonumber(ARGV[#ARGV - 1]), tonumber(ARGV[#ARGV]), {}
repeat
  local reply = attempt(KEYS, ARGV)
  replies[#replies + 1] = reply
  if type(reply[1]) ~= 'table' then break end
  for _, field in ipairs(reply[1]) do bytesLeft = bytesLeft - #field end
until #replies == limit or bytesLeft <= 0
return replies`;

/** The name of the command that runs one of BullMQ's scripts many times. */
export const loopOf = (command: string): string => `${command}:loop`;

/**
 * BullMQ's scripts handle one job each, and a command per job costs both sides about as much as the script does. So as
 * BullMQ defines each one on `client`, this defines a loop around it too.
 */
export function defineLoops(client: Redis): void {
  const define = client.defineCommand.bind(client);
  client.defineCommand = (command, script) => {
    const opening = isWorkerScript(command) ? EVEN_IF_FULL : '';
    const loop = command.startsWith(`${FETCH}:`) ? FETCH_MANY : RUN_EACH;
    define(command, { ...script, lua: opening + script.lua });
    define(loopOf(command), { ...script, lua: opening + asAttempt(script.lua) + loop });
  };
}

/** The arguments of a `RUN_EACH` loop. Every run has the same number of keys and arguments. */
export function argumentsOfLoop(runs: readonly (readonly unknown[])[]): unknown[] {
  const [first = [], ...later] = runs;
  const places = [...first.keys()].filter((place) => later.some((run) => !isSame(run[place], first[place])));
  const args = [...first, ...places.map((place) => place + 1)];
  for (const run of later) for (const place of places) args.push(run[place]);
  args.push(runs.length, first.length, places.length);
  return args;
}

const isSame = (one: unknown, other: unknown): boolean =>
  one === other || (one instanceof Buffer && other instanceof Buffer && one.equals(other));
