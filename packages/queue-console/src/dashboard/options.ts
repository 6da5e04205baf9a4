import { checkOptions, flag, type Rules, rule, text } from '@fluojs/queue/driver';

/** The parts of a job that may hold private data. */
export interface JobContents {
  readonly payload?: unknown;
  readonly progress?: unknown;
  readonly result?: unknown;
  readonly errorMessage?: string | undefined;
  readonly errorStack?: string | undefined;
}

/** Who may use a dashboard, and what they see. `Context` is what the adapter knows about a request. */
export interface DashboardOptions<Context = void> {
  /**
   * Is asked about every request, assets and `/metrics` included. Only `true` lets it in. A `Response`, such as a
   * redirect to a login page, is sent as it is; anything else gives 403, and a throw gives 500.
   */
  readonly authorize: (request: Request, context: Context) => boolean | Response | Promise<boolean | Response>;
  /** The path under which requests arrive, such as `/admin/queues`. Default: `/`. */
  readonly basePath?: string;
  /** Hides every button and refuses every change. Default: `false`. */
  readonly readOnly?: boolean;
  /**
   * Returns what may be shown of a job. A part that it leaves out is hidden, and all of them are if it throws.
   * Default: everything is shown.
   */
  readonly redact?: (contents: JobContents, job: { readonly queue: string; readonly jobName: string }) => JobContents;
  /** Shown in the header and the browser's tab, to tell one environment from another. Default: `fluo queue`. */
  readonly title?: string;
}

const callable = rule('a function', (value) => typeof value === 'function');

const rules: Rules<DashboardOptions> = {
  authorize: { ...callable, expected: 'a function that says who may use the dashboard', required: true, secret: true },
  basePath: rule(
    "a path of letters, digits and '_.~-', such as '/admin/queues'",
    (value) => typeof value === 'string' && /^(\/(?!\.)[\w.~-]+)*\/?$/.test(value),
  ),
  readOnly: flag,
  redact: callable,
  title: text,
};

export function checkDashboardOptions<Context>(owner: string, options: DashboardOptions<Context> | undefined): void {
  checkOptions<Partial<DashboardOptions<Context>>>(owner, options ?? {}, rules);
}

/** The base path without a closing slash, so that the root is the empty string. */
export const mountPoint = ({ basePath = '' }: { readonly basePath?: string }): string => basePath.replace(/\/$/, '');

export const isUnder = (mount: string, url: string): boolean =>
  url.startsWith(mount) && /^($|[/?])/.test(url.slice(mount.length));
