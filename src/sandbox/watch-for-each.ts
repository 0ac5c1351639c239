/* istanbul ignore file -- sent into the sandbox as source text */

/**
 * Runs inside the sandbox, whose engine does not report a rejection that nothing handles. `forEach` drops the promises
 * of an async callback, so their errors are handed to `report`. That of a call is told to the model in any case.
 */
export function watchForEach(report: (error: unknown) => void): void {
  const watch = (error: unknown): void => void (Object(error).name !== 'ToolError' && report(error));
  const AsyncFunction = (async () => {}).constructor;
  for (const { prototype } of [Array, Map, Set]) {
    const forEach = prototype.forEach as (visit: unknown, self: unknown) => void;
    prototype.forEach = function (visit: (...args: never[]) => unknown, self?: unknown): void {
      const watched = (...args: never[]): unknown => (visit.apply(self, args) as Promise<unknown>).catch(watch);
      forEach.call(this, visit instanceof AsyncFunction ? watched : visit, self);
    };
  }
}
