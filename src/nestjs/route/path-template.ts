/** `:id`, with the pattern and the `?` that Express 4 and Fastify allow after it. */
const PARAMETER = /(\/?)(?<![\\:]):(\w+)(?:\((?:[^()]|\([^()]*\))*\))?(\??)/g;

/** An optional part, as Express 5 writes it: `{/:id}`. */
const GROUP = /\{((?:[^{}()]|\([^()]*\))*)\}(?![^(]*\))/g;

/** The names in a route's path, each with whether it is required. Nothing if it has a wildcard. */
export function parametersOfPath(path: string): Map<string, boolean> | undefined {
  if (path.replace(PARAMETER, '').includes('*')) return undefined;
  const namesIn = (part: string): [string, boolean][] =>
    [...part.matchAll(PARAMETER)].map(([, , name, optional]) => [name, !optional]);
  const required = new Map(namesIn(path.replace(GROUP, '')));
  return new Map(namesIn(path).map(([name]) => [name, required.get(name) ?? false]));
}

/** The path with its values, and without the optional parts that have none. */
export function fillPath(path: string, valueOf: (name: string) => string | undefined): string {
  const isGiven = (part: string): boolean =>
    [...part.matchAll(PARAMETER)].every(([, , name]) => valueOf(name) !== undefined);
  const filled = path
    .replace(GROUP, (_, part: string) => (isGiven(part) ? part : ''))
    .replace(PARAMETER, (_, slash: string, name: string) => {
      const value = valueOf(name);
      return value === undefined ? '' : slash + encodeURIComponent(value.toWellFormed());
    });
  // What is left to encode is the route's own text. A colon in it is escaped: `\:` for Express, `::` for Fastify.
  return filled.replace(/[\\:]:/g, ':').replace(/[^!-~]+/g, encodeURI) || '/';
}
