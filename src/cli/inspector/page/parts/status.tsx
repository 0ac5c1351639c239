import type { ReactNode } from 'react';
import type { Run, ToolStep } from '../../protocol';

const LOOKS = {
  running: ['busy', 'running'],
  approval: ['warning', 'needs approval'],
  finished: ['good', 'finished'],
  success: ['good', 'ok'],
  failed: ['bad', 'failed'],
  error: ['bad', 'error'],
  denied: ['plain', 'denied'],
  cancelled: ['plain', 'stopped'],
};

export function Status({ of }: { of: Run['status'] | ToolStep['status'] }): ReactNode {
  const [tone, label] = LOOKS[of];
  return <span className={`badge status ${tone}`}>{label}</span>;
}
