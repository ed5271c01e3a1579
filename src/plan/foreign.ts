import type { Plan } from "./operators.ts";

/** An operator of another engine, known only by its printed text. */
export interface Foreign {
  readonly kind: "Foreign";
  readonly name: string;
  readonly args: string;
  readonly inputs: readonly Plan[];
}
