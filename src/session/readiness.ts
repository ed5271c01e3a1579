/** The checks that a script passes before its first statement runs. */

import { RowlessError } from "../common/errors.ts";
import { formatOf } from "../plan/formats.ts";
import type { Job, Step } from "./job.ts";
import { missingBody, missingMask, missingParameter } from "./missing-input.ts";

/** Refuses a script that could not run to its end, before it changes anything. */
export function checkReady(job: Job): void {
  if (job.options.txn) checkTakesTxn(job);
  for (const step of job.steps) {
    const missing = missingInput(job, step);
    if (missing) throw job.located(missing, step);
    try {
      if (step.kind === "Plan") job.options.engine?.connection.check(step.compiled.trace.after);
    } catch (error) {
      throw job.located(error, step);
    }
  }
}

/** A second write to a table would find the first one's `txn` there, and be skipped. */
function checkTakesTxn(job: Job): void {
  const written = new Set<string | null>();
  for (const step of job.steps) {
    if (step.kind !== "Plan" || step.plan.kind !== "Write") continue;
    const { table } = step.plan;
    if (!formatOf(table).hasRevisions || written.has(table.location))
      throw job.located(
        new RowlessError("usage", "with txn, a script may write only to Delta tables, and to each once"),
        step,
      );
    written.add(table.location);
  }
}

/** Why a statement cannot run, if that is known beforehand. */
export function missingInput(job: Job, step: Step): RowlessError | undefined {
  if (step.kind === "CreateTable" && !job.options.txn) return step.asSelect?.refusal;
  if (step.kind !== "Plan") return undefined;
  const { plan } = step;
  const { script } = job;
  const { settings } = job.compilation;
  const missing = missingParameter(step.compiled.trace, job.compilation) ?? missingBody(plan, script, settings);
  return missing ?? (job.hasMasks ? missingMask(plan, script, settings) : undefined);
}
