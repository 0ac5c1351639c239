import { createHash } from 'node:crypto';

const MAX_LENGTH = 64;

/**
 * Gives each remote name one that providers accept. A name that is fine stays. Where changed names would meet, each
 * gets a hash of its original, so that the order of the server's list never decides which tool a name reaches.
 * The `earlier` names stay too, so that a call which waits for approval cannot come to mean another tool.
 */
export function localNames(
  remoteNames: readonly string[],
  prefix = '',
  earlier = new Map<string, string>(),
): Map<string, string> {
  const start = prefix === '' || /[_-]$/.test(prefix) ? prefix : `${prefix}_`;
  const cleaned = new Map(
    remoteNames.filter((remote) => !earlier.has(remote)).map((remote) => [remote, clean(start + remote)]),
  );
  const taken = new Set(earlier.values());
  const uses = new Map<string, number>();
  for (const name of [...earlier.values(), ...cleaned.values()]) uses.set(name, (uses.get(name) ?? 0) + 1);

  for (const [remote, name] of [...cleaned].sort(([one], [other]) => (one < other ? -1 : 1))) {
    const isFree = uses.get(name) === 1 || (name === clean(start) + remote && !taken.has(name));
    if (name.length <= MAX_LENGTH && isFree) continue;
    let hashed = name;
    for (let attempt = 0; uses.has(hashed); attempt++) {
      const hash = createHash('sha256').update(`${attempt}:${start}${remote}`).digest('hex');
      hashed = `${name.slice(0, MAX_LENGTH - 9)}_${hash.slice(0, 8)}`;
    }
    uses.set(hashed, 1);
    cleaned.set(remote, hashed);
  }
  return new Map([...earlier, ...cleaned]);
}

function clean(name: string): string {
  return name.replace(/[^\w-]/gu, '_').replace(/^(?=[\d-])/, '_');
}
