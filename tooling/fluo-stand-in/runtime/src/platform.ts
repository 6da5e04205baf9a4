type PlatformState = 'created' | 'validated' | 'starting' | 'ready' | 'degraded' | 'stopping' | 'stopped' | 'failed';

interface PlatformCheck {
  name: string;
  status: 'pass' | 'fail' | 'degraded';
  message?: string;
}

export interface PlatformReadinessReport {
  status: 'ready' | 'not-ready' | 'degraded';
  critical: boolean;
  reason?: string;
  checks?: PlatformCheck[];
}

export interface PlatformHealthReport {
  status: 'healthy' | 'unhealthy' | 'degraded';
  reason?: string;
  checks?: PlatformCheck[];
}

export interface PlatformSnapshot {
  id: string;
  kind: string;
  state: PlatformState;
  readiness: PlatformReadinessReport;
  health: PlatformHealthReport;
  dependencies: string[];
  telemetry: { namespace: string; tags: Record<string, string> };
  ownership: { ownsResources: boolean; externallyManaged: boolean };
  details: Record<string, unknown>;
}

export interface PlatformComponent {
  id: string;
  kind: string;
  state(): PlatformState;
  validate(): { ok: boolean; issues: unknown[] };
  start(): Promise<void>;
  stop(): Promise<void>;
  ready(): Promise<PlatformReadinessReport>;
  health(): Promise<PlatformHealthReport>;
  snapshot(): PlatformSnapshot;
}
