import { readEnginePlans } from "../../src/dialects/index.ts";
import { planLayouts } from "../../src/optimizer/layout/planner.ts";

/** Reads Spark's text, plans its layouts and prints it. Copying the root has even an unchanged tree drawn anew. */
export function replanned(text: string): string {
  const { plans, print } = readEnginePlans({ text }, "spark");
  return print(plans.map(({ plan, profile }) => ({ ...planLayouts(plan, profile).plan })));
}
