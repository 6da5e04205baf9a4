import { html } from 'hono/html';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { formatCount, STORE_LABELS } from '../../format.js';
import { links } from '../links.js';
import type { Sample } from '../sampler.js';
import type { Html } from './parts.js';

export interface Page {
  readonly title: string;
  readonly section: 'queues' | 'dead';
  readonly body: Html;
  /** Default: 200. */
  readonly status?: ContentfulStatusCode;
  /** The browser keeps it up to date. Lists are not live, so that no row moves under a pointer about to cancel it. */
  readonly live?: boolean;
}

interface Frame {
  readonly title: string;
  readonly readOnly: boolean;
  readonly sample: Sample | undefined;
  readonly notice: string | undefined;
}

const LIVE_REFRESH_MS = 2000;
const COUNTING_REFRESH_MS = 400;

function navigation(section: Page['section'], sample: Sample | undefined): Html {
  const dead = sample?.queues.reduce((sum, { counts }) => sum + counts.dead, 0) ?? 0;
  return html`<nav aria-label="Sections" id="sections" data-region>
    <a href="${links.overview}" aria-current="${String(section === 'queues')}">Queues</a>
    <a href="${links.deadIndex}" aria-current="${String(section === 'dead')}">Dead letters
      ${dead > 0 && html`<span class="badge dead">${formatCount(dead)}</span>`}</a>
  </nav>`;
}

function liveStore(sample: Sample | undefined): Html | undefined {
  if (!sample) return undefined;
  const { level, driver, summary } = sample.condition;
  return html`<a href="${links.overview}" class="store ${level}" title="${summary}">${level === 'healthy' ? STORE_LABELS[driver] : summary}</a>`;
}

/** `live.js` patches each element marked `data-region`, for as long as the body names an interval. */
export function layout(page: Page, { title, readOnly, sample, notice }: Frame): Html {
  const isCounting = !sample && !page.status;
  const refreshMs = isCounting ? COUNTING_REFRESH_MS : page.live && LIVE_REFRESH_MS;
  return html`<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>${page.title} · ${title}</title>
    <link rel="icon" href="./assets/icon.svg">
    <link rel="stylesheet" href="./assets/theme.css">
    <link rel="stylesheet" href="./assets/layout.css">
    <script type="module" src="./assets/live.js"></script>
  </head>
  <body data-refresh-ms="${refreshMs}">
    <a class="skip button" href="#main">Skip to content</a>
    <header>
      <a class="brand" href="${links.overview}"><img src="./assets/icon.svg" alt="" width="24" height="24">${title}</a>
      ${navigation(page.section, sample)}
      <div class="tools">
        ${readOnly && html`<span class="badge">Read-only</span>`}
        <span id="live-store" data-region>${liveStore(sample)}</span>
        ${page.live && html`<label><input type="checkbox" id="live" checked> Live</label>`}
      </div>
    </header>
    <div class="notices" role="status">
      ${notice && html`<p class="callout healthy">${notice}</p>`}
      <p class="callout down" id="stale" hidden>This page is out of date: its server is not answering, or you are signed out.</p>
    </div>
    <main id="main" ${page.live && 'data-region'}>${page.body}</main>
    <footer><a href="${links.metrics}">Prometheus metrics</a></footer>
  </body>
</html>`;
}
