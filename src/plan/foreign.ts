import type { Plan } from "./operators.ts";

/** The constraints that an engine's checker prints, as far as a rule needs them. @internal */
export type PrintedConstraints =
  | { readonly kind: "not-null"; readonly columns: readonly string[] }
  | { readonly kind: "cut-off" }
  | { readonly kind: "other"; readonly from: string };

/** A stage of a Spark job, and the time that its tasks ran, added up. @internal */
export interface StageTime {
  readonly id: number;
  readonly milliseconds: number;
}

/** What an event log says that an operator did. A metric that the log lacks is absent, and not zero. @internal */
export interface RecordedMetrics {
  readonly rows?: number;
  readonly time?: { readonly milliseconds: number; readonly metric: string };
  /** The stages that it ran in. The other operators of a stage have the same entry. */
  readonly stages?: readonly StageTime[] | undefined;
}

/**
 * An operator of another engine, known only by its printed text. Unlike rowless's own operators it stores its layouts:
 * they are inferred in part from the transitions printed around it, and must outlive a rewrite that removes those.
 */
export interface Foreign {
  readonly kind: "Foreign";
  readonly name: string;
  readonly args: string;
  /** In the order printed, so subqueries and cached plans come first. An adaptive plan's initial plan is not here. */
  readonly inputs: readonly Plan[];
  /** The line of the source that it is on, counted from 1. */
  readonly line: number;
  /** Whether operators elsewhere may read its output too, so that its layout cannot be changed for one of them. */
  readonly shared?: boolean;
  /** The same number on an exchange and on each operator that the text shows to reuse it. @internal */
  readonly reuseKey?: number | undefined;
  readonly gives: string;
  /** The layout that it takes from each input. */
  readonly takes: readonly string[];
  /** Why the engine did not run it natively, where the text says. */
  readonly reason?: string;
  /** How it counts toward the plan's native share. Absent where its layout tells. @internal */
  readonly standing?: "native" | "fallback" | "uncounted";
  /** How many of the first inputs are subqueries, cached plans or the bodies of commands. @internal */
  readonly innerCount?: number;
  /** @internal */
  readonly recorded?: RecordedMetrics;
  /** Whether the engine has yet to finish planning this subtree, so that it may lack transitions. @internal */
  readonly unfinished?: boolean;
  /** Present if the operator checks a table's constraints row by row. @internal */
  readonly constraints?: PrintedConstraints;
}

/** What an operator is called in the dialect that it came in. */
export const operatorName = (node: Plan): string => (node.kind === "Foreign" ? node.name : node.kind);

/** One SQL execution of an event log. */
export interface SqlExecution {
  readonly id: number;
  readonly description: string;
  /** The time that the tasks of all its stages ran, if the log says. */
  readonly taskMilliseconds?: number | undefined;
}

/** @internal */
export const recordedOf = (node: Plan): RecordedMetrics | undefined =>
  node.kind === "Foreign" ? node.recorded : undefined;
