import { html } from 'hono/html';
import type { Question } from '../actions.js';
import type { Fields } from '../fields.js';
import { links, pageLink } from '../links.js';
import type { Sample } from '../sampler.js';
import type { Page } from './layout.js';
import { emptyState, type Html, hiddenFields } from './parts.js';

const ERROR_TITLES: Partial<Record<number, string>> = {
  403: 'Not allowed',
  404: 'Page not found',
  500: 'Something went wrong',
  503: 'The store did not answer',
};

export function errorView(status: NonNullable<Page['status']>, message: string): Page {
  const title = ERROR_TITLES[status] ?? 'That request cannot be used';
  const body = html`<section class="card dialog">
    <h1>${title}</h1>
    <p>${message}</p>
    <div class="buttons"><a class="button" href="${links.overview}">Back to the queues</a></div>
  </section>`;
  return { title, section: 'queues', status, body };
}

export function confirmationView(action: string, { title, consequence, answer }: Question, fields: Fields): Page {
  const body = html`<section class="card dialog">
    <h1>${title}</h1>
    <p>${consequence}</p>
    <form method="post" action="./${action}" class="buttons">
      ${hiddenFields({ ...fields, confirmed: 'yes' })}
      <a class="button" href="${pageLink(fields.back)}" autofocus>Go back</a>
      <button class="${action === 'replay' ? 'primary' : 'primary danger'}">${answer}</button>
    </form>
  </section>`;
  return { title, section: action === 'cancel' ? 'queues' : 'dead', status: 200, body };
}

/** What stands in for figures that are still being counted, or could not be. */
export function withoutCounts(sample: Sample | undefined): Html {
  return sample
    ? emptyState('The jobs cannot be counted', html`${sample.failure}<br>This page recovers when the store does.`)
    : emptyState('Counting jobs…', 'This takes a moment when there are very many, or when a store is silent.');
}
