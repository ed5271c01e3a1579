import type { Plan } from "../plan/operators.ts";
import type { Rule } from "./rule.ts";

export interface Firing {
  readonly rule: string;
  /** The whole plan just after this firing. It is built on demand, since most callers never look. */
  readonly plan: () => Plan;
}

export interface Declined {
  readonly rule: string;
  readonly code: string;
  readonly reason: string;
  /** Set if the rule holds that nobody can act on it. */
  readonly isQuiet?: true;
}

/** An assumption or a caveat of a firing. */
export interface Note {
  readonly rule: string;
  readonly text: string;
}

/** What the driver did to one plan. */
export interface Trace {
  readonly before: Plan;
  /** The plan once the policies have changed it. `after` must give the same rows as this. */
  readonly baseline: Plan;
  /** How many of the firings, from the first, are those of policies. */
  readonly policyFirings: number;
  readonly after: Plan;
  readonly fired: readonly Firing[];
  readonly declined: readonly Declined[];
  readonly notes: readonly Note[];
  /** The user's rules that met no operator of their kinds. */
  readonly unoffered?: readonly Pick<Rule, "name" | "on">[];
}

export const shownDeclines = ({ declined }: Trace): Declined[] => declined.filter(({ isQuiet }) => !isQuiet);
