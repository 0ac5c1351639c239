/** Toolkits that come and go, as a remote server's do. Every registry that lists this one follows it. */
export class ChangingToolkit {
  /** To change the tools, assign a new list. */
  toolkits: readonly object[] = [];

  /** @param report Told of each tool that a registry has to leave out after a change. */
  constructor(readonly report: (mistake: string) => void) {}
}
