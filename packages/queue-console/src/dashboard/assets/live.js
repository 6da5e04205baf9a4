// Keeps a live page up to date by fetching it again and patching what changed, so focus and scrolling stay put.
// Everything else in the dashboard is plain links and forms.
import { Idiomorph } from './idiomorph.js';

const TIMEOUT_MS = 10_000;

// The outcome of a change is shown once, and not again on reload.
const address = new URL(location.href);
if (address.searchParams.has('done')) {
  address.searchParams.delete('done');
  address.searchParams.delete('count');
  history.replaceState(null, '', address);
}

const isWatched = () =>
  !document.hidden && document.getElementById('live')?.checked !== false && !String(getSelection());

const regions = [...document.querySelectorAll('[data-region]')];
let refreshMs = Number(document.body.dataset.refreshMs);

async function refresh() {
  const response = await fetch(address, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  const fresh = new DOMParser().parseFromString(await response.text(), 'text/html');
  if (!fresh.getElementById('sections')) throw new Error(`Not a dashboard page: ${response.status}`);
  for (const region of regions) {
    const replacement = fresh.getElementById(region.id);
    if (replacement) Idiomorph.morph(region, replacement);
  }
  // A store that is down for a moment must not end the refreshing.
  if (response.status < 500) refreshMs = Number(fresh.body.dataset.refreshMs);
}

while (refreshMs > 0) {
  await new Promise((resolve) => setTimeout(resolve, refreshMs));
  if (!isWatched()) continue;
  document.getElementById('stale').hidden = await refresh().then(
    () => true,
    () => false,
  );
}
