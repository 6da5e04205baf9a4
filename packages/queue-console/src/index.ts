export { type FluoMiddleware, type FluoRequestContext, fluoDashboard } from './adapters/fluo.js';
export { type NodeListener, toNodeListener } from './adapters/node.js';
export { type DashboardServer, type ServeDashboardOptions, serveDashboard } from './adapters/serve.js';
export { createDashboard, type Dashboard } from './dashboard/create-dashboard.js';
export type { DashboardOptions, JobContents } from './dashboard/options.js';
