import type { ReactNode } from 'react';
import type { Failure } from '../../protocol';
import { Icon } from './icon';
import type { IconName } from './icon';

export function ErrorNotice({ error, children }: { error: Failure | undefined; children?: ReactNode }): ReactNode {
  if (!error) return null;
  return (
    <div className="error" role="alert">
      <p>{error.message}</p>
      {error.detail && (
        <details>
          <summary>Stack and causes</summary>
          <pre>{error.detail}</pre>
        </details>
      )}
      {children}
    </div>
  );
}

export function Empty({ icon, title, children }: { icon: IconName; title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      {children}
    </div>
  );
}
