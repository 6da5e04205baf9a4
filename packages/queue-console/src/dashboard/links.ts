import type { JobState } from '@fluojs/queue/driver';

// Every page sits directly under the base path and links are relative, so they survive a proxy that rewrites the path.
// Names travel in the query, where a queue called `..` or `a/b` is nothing special.
function link(page: string, query: Readonly<Record<string, string | undefined>> = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return given.length > 0 ? `./${page}?${new URLSearchParams(given)}` : `./${page}`;
}

export const links = {
  overview: link(''),
  metrics: link('metrics'),
  deadIndex: link('dead'),
  deadLetters: (queue: string, name: string) => link('dead-letters', { queue, name }),
  jobs: (queue: string, state?: JobState, cursor?: string) => link('jobs', { queue, state, cursor }),
  jobSearch: link('job'),
  job: (queue: string, id: string) => link('job', { queue, id }),
};

/** A form's `back` field as a link to one of our pages, whatever it holds. */
export function pageLink(back: string | undefined, extra: Readonly<Record<string, string>> = {}): string {
  const [, page = '', query] = /^\.\/([a-z-]*)(?:\?(.*))?$/.exec(back ?? '') ?? [];
  return link(page, { ...Object.fromEntries(new URLSearchParams(query)), ...extra });
}
