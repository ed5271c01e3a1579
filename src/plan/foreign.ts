import type { Plan } from "./operators.ts";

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
  readonly gives: string;
  /** The layout that it takes from each input. */
  readonly takes: readonly string[];
  /** Why the engine left it to Spark, where the text says. */
  readonly reason?: string;
}

/** What an operator is called in the dialect that it came in. */
export const operatorName = (node: Plan): string => (node.kind === "Foreign" ? node.name : node.kind);
