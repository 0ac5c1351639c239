import type { KeyboardEvent, ReactNode } from 'react';

/** A list of links, through which the arrow keys move too. */
export function Sidebar({ label, top, children }: { label: string; top: ReactNode; children: ReactNode }): ReactNode {
  return (
    <nav className="sidebar" aria-label={label} onKeyDown={moveFocus}>
      <div className="sidebar-top">{top}</div>
      <div className="sidebar-list">{children}</div>
    </nav>
  );
}

/** Only the current link is a stop for Tab, so that a long list does not stand between the keyboard and the page. */
export function SidebarLink(props: {
  href: string;
  isCurrent: boolean;
  isStop: boolean;
  children: ReactNode;
}): ReactNode {
  return (
    <a className="entry" href={props.href} aria-current={props.isCurrent || undefined} tabIndex={props.isStop ? 0 : -1}>
      {props.children}
    </a>
  );
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!move) return;
  event.preventDefault();
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>('input, a, button')];
  stops[stops.indexOf(event.target as HTMLElement) + move]?.focus();
}
