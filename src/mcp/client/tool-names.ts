import { createHash } from 'node:crypto';

const MAX_LENGTH = 64;

/**
 * Gives each remote name one that providers accept. A name that is fine stays. Where changed names would meet, each
 * gets a hash of its original, so that the order of the server's list never decides which tool a name reaches.
 */
export function localNames(remoteNames: readonly string[], prefix = ''): Map<string, string> {
  const start = prefix === '' || /[_-]$/.test(prefix) ? prefix : `${prefix}_`;
  const cleaned = new Map(remoteNames.map((remote) => [remote, clean(start + remote)]));
  const uses = new Map<string, number>();
  for (const name of cleaned.values()) uses.set(name, (uses.get(name) ?? 0) + 1);

  for (const [remote, name] of [...cleaned].sort(([one], [other]) => (one < other ? -1 : 1))) {
    if (name.length <= MAX_LENGTH && (uses.get(name) === 1 || name === clean(start) + remote)) continue;
    let hashed = name;
    for (let attempt = 0; uses.has(hashed); attempt++) {
      const hash = createHash('sha256').update(`${attempt}:${start}${remote}`).digest('hex');
      hashed = `${name.slice(0, MAX_LENGTH - 9)}_${hash.slice(0, 8)}`;
    }
    uses.set(hashed, 1);
    cleaned.set(remote, hashed);
  }
  return cleaned;
}

function clean(name: string): string {
  return name.replace(/[^\w-]/gu, '_').replace(/^(?=[\d-])/, '_');
}
