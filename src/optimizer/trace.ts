import type { Plan } from "../plan/operators.ts";

export interface Firing {
  readonly rule: string;
  /** The whole plan just after this firing. It is built on demand, since most callers never look. */
  readonly plan: () => Plan;
}

export interface Declined {
  readonly rule: string;
  readonly code: string;
  readonly reason: string;
}

/** An assumption or a caveat of a firing. */
export interface Note {
  readonly rule: string;
  readonly text: string;
}

/** What the driver did to one plan. */
export interface Trace {
  readonly before: Plan;
  readonly after: Plan;
  readonly fired: readonly Firing[];
  readonly declined: readonly Declined[];
  readonly notes: readonly Note[];
}
