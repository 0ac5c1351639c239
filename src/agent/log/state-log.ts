import { frozenCopy } from '../../json/frozen-copy';
import { applyUpdates, initialState } from '../../runtime/state';
import type { StateFields, StateValues } from '../../runtime/state';
import { applyChanges } from './state-changes';
import type { Change } from './state-changes';

const EMPTY = Object.freeze({});

/** The state as a fold over its changes. It calls a reducer only for a thread of format 1, which stored the updates. */
export class StateLog {
  private values: Record<string, unknown> = EMPTY;
  /** By key. Dates, sets and maps cannot be frozen, so each reader gets its own, made from these. */
  private packed?: Map<string, Change>;
  /** The updates of format 1, and all that came after the first of them, until a run has stored their result. */
  private backlog?: ({ updates: StateValues[] } | { changes: readonly Change[] })[];

  /** Deeply frozen, and the same object until the next change. */
  get stored(): StateValues {
    return Object.isFrozen(this.values) ? this.values : (this.values = frozenCopy(this.values));
  }

  get needsReplay(): boolean {
    return this.backlog !== undefined;
  }

  change(changes: readonly Change[], isReplayed = false): void {
    if (isReplayed) [this.values, this.backlog] = [EMPTY, undefined];
    if (this.backlog) return void this.backlog.push({ changes });
    this.values = applyChanges(this.values, changes);
    for (const change of changes) {
      if ('packed' in change) (this.packed ??= new Map()).set(change.path[0], change);
      else this.packed?.delete(change.path[0]);
    }
  }

  defer(updates: StateValues[]): void {
    (this.backlog ??= []).push({ updates });
  }

  /** The state as tools and applications get it: with the defaults of the keys that the log lacks. */
  read(fields: StateFields): StateValues {
    const { values, failures } = this.backlog ? this.replay(fields) : { values: this.unshared(), failures: undefined };
    const missing = Object.entries(fields).filter(
      ([key, field]) => field?.default && !Object.hasOwn(values, key) && !failures?.has(key),
    );
    return missing.length === 0 ? values : Object.freeze({ ...initialState(Object.fromEntries(missing)), ...values });
  }

  /** A key whose updates today's reducers do not take is left out of `values`, and its error is in `failures`. */
  replay(fields: StateFields): { values: StateValues; failures: Map<string, unknown> } {
    const failures = new Map<string, unknown>();
    const defaults = initialState(fields);
    let values = { ...defaults, ...this.stored };
    for (const step of this.backlog ?? []) {
      if ('changes' in step) {
        values = applyChanges(values, step.changes);
        for (const { path } of step.changes) failures.delete(path[0]);
        continue;
      }
      const { state, rejected, cause } = applyUpdates(fields, values, step.updates);
      for (const { key } of rejected) failures.set(key, cause ?? new Error('it has no reducer now'));
      values = state;
    }
    const isUntouched = (key: string): boolean => values[key] === defaults[key] && !Object.hasOwn(this.stored, key);
    for (const key of Object.keys(values)) if (failures.has(key) || isUntouched(key)) delete values[key];
    return { values: frozenCopy(values), failures };
  }

  private unshared(): StateValues {
    const { stored, packed } = this;
    return !packed?.size ? stored : Object.freeze(applyChanges(stored, [...packed.values()]));
  }
}
