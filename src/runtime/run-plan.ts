import { subexpressionsIn } from "../plan/analysis/uses.ts";
import type { Plan } from "../plan/operators.ts";
import { withinSharedBudget } from "./admission.ts";
import type { Batches } from "./execution.ts";
import { isPipelined } from "./implementations.ts";
import { lentBatches } from "./lent-batches.ts";
import { collected } from "./pipeline/batches.ts";
import { type ExecutionContext, Run } from "./run.ts";

function batchesOf(plan: Plan, context: ExecutionContext): Batches {
  context.metrics?.clear();
  const run = new Run(context);
  if (plan.kind === "Write" && isPipelined(plan.input)) return lentBatches(run.pipeline(plan.input), run);
  if (context.isForArrow && isPipelined(plan)) return collected(run.pipeline(plan), run, undefined, true);
  return run.batches(plan.kind === "Write" ? plan.input : plan);
}

/** The batches of a query or, for a `Write`, the checked batches that are to be appended. */
export const runPlan = (context: ExecutionContext & { readonly root: Plan }): Batches =>
  withinSharedBudget(
    () => batchesOf(context.root, context),
    // A user's function may have effects, and so must not meet a row twice.
    () => subexpressionsIn(context.root, "UserCall").length === 0,
    context,
  );
