import type { ReactNode } from 'react';

const PATHS = {
  logo: 'M5 6h8M8 12h11M12 18h4',
  tool: 'M9 4C6 4 7 8 7 9.5S5.5 12 4 12c1.5 0 3 1 3 2.5S6 20 9 20M15 4c3 0 2 4 2 5.5s1.5 2.5 3 2.5c-1.5 0-3 1-3 2.5s1 5.5-2 5.5',
  chat: 'M6 4h12a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-7l-4 4v-4H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2z',
  model: 'M12 3l2.4 6.6L21 12l-6.6 2.4L12 21l-2.4-6.6L3 12l6.6-2.4z',
  state: 'M12 4l8 4.5-8 4.5-8-4.5zM4 14.5l8 4.5 8-4.5',
  withheld: 'M4 7h16M4 12h4M11 12h2M16 12h4M4 17h16',
  context: 'M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM5 20c1-3 3.5-4.5 7-4.5s6 1.5 7 4.5',
  theme: 'M19.5 14.5A8 8 0 1 1 9.5 4.5a7 7 0 0 0 10 10z',
  approval: 'M12 3l7 3v6c0 4-3 7.5-7 9-4-1.5-7-5-7-9V6zM12 8v4.5M12 15.5v.1',
  run: 'M7 5l12 7-12 7z',
  stop: 'M7 7h10v10H7z',
  send: 'M12 19V5M6 11l6-6 6 6',
  add: 'M12 5v14M5 12h14',
  remove: 'M6 6l12 12M18 6L6 18',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): ReactNode {
  return (
    <svg className="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
