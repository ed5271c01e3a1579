import { RowlessError } from "../common/errors.ts";
import { clip, counted, printable } from "../common/source.ts";
import { operatorsOf } from "../plan/tree.ts";
import { type CheckedPlan, githubAnnotations, junitXml } from "../report/ci-formats.ts";
import { type Compiled, formatPlanLocation, planAsRun, type Unread } from "../report/compiled.ts";
import { predictedText } from "../report/fallbacks/text.ts";
import { explanationOfAll } from "../report/json.ts";
import { type Gates, verdictOf } from "../report/verdict.ts";
import { EXIT } from "./exit.ts";
import { compileEach, type InputFlags } from "./input.ts";
import { colorsFor, warn, writeJson } from "./terminal.ts";

interface CheckFlags extends InputFlags {
  readonly format: "text" | "json" | "github" | "junit";
  readonly maxTransitions?: string;
  readonly minNative?: string;
}

const UNFINISHED =
  "this adaptive plan has not finished, so it may lack the transitions that it will run with; " +
  "run the query, then explain the same DataFrame";

function parseGates({ maxTransitions, minNative }: CheckFlags): Gates {
  if (maxTransitions !== undefined && !/^\d+$/.test(maxTransitions))
    throw new RowlessError("usage", `--max-transitions takes a whole number, 0 or more, not '${clip(maxTransitions)}'`);
  if (minNative !== undefined && !(/^\d+(?:\.\d+)?%?$/.test(minNative) && Number.parseFloat(minNative) <= 100))
    throw new RowlessError("usage", `--min-native takes a percentage from 0 to 100, not '${clip(minNative)}'`);
  const numberOf = (typed: string | undefined): number | undefined =>
    typed === undefined ? undefined : Number.parseFloat(typed);
  return { maxTransitions: numberOf(maxTransitions), minNative: numberOf(minNative) };
}

function checkSummary(plans: readonly CheckedPlan[], unread: readonly Unread[], prediction?: string): string {
  const { green, red } = colorsFor(process.stdout);
  const failed = plans.filter(({ faults }) => faults.length > 0).length;
  const skipped = plans.filter((plan) => plan.faults.length === 0 && plan.skipped).length;
  const parts = [
    `${counted(plans.length - failed - skipped, "plan")} passed, ${failed} failed`,
    ...(skipped > 0 ? [`${skipped} skipped`] : []),
    ...(unread.length > 0 ? [`${counted(unread.length, "file")} not read`] : []),
  ];
  return `${(failed + unread.length > 0 ? red : green)(parts.join(", ") + predictedText(prediction))}\n`;
}

function findingsText({ file, faults }: CheckedPlan): string {
  const { bold, red } = colorsFor(process.stdout);
  return faults
    .map(({ line, code, message }) => `${bold(printable(`${file}:${line}`))}: ${red(code)}: ${printable(message)}\n`)
    .join("");
}

export async function check(files: readonly string[], flags: CheckFlags): Promise<void> {
  const gates = parseGates(flags);
  const { format } = flags;
  const kept: Compiled[] = [];
  const checked: CheckedPlan[] = [];
  let inputs = 0;
  let prediction: string | undefined;
  const unread = await compileEach(files, flags, (compilation) => {
    const file = compilation.source.file ?? "<input>";
    inputs++;
    prediction ??= compilation.plans[0]?.prediction;
    if (compilation.plans.length === 0) warn(`${file}: there is no query, insert or plan to check`);
    if (format === "json") kept.push(compilation);
    for (const plan of compilation.plans) {
      const isUnfinished = operatorsOf(planAsRun(plan)).some((node) => node.kind === "Foreign" && node.unfinished);
      if (isUnfinished) warn(`${file}:${plan.line}: ${UNFINISHED}`);
      const lead = plan.execution ? `${formatPlanLocation(plan)}: ` : "";
      const faults = verdictOf(plan, gates).map((fault) => ({
        ...fault,
        message: lead + fault.message + predictedText(plan.prediction),
      }));
      const skipped = gates.minNative !== undefined && plan.exemption ? `the plan ${plan.exemption}` : undefined;
      const outcome = { file, place: formatPlanLocation(plan), faults, skipped };
      checked.push(outcome);
      if (format === "text") process.stdout.write(findingsText(outcome));
    }
  });

  if (format === "junit") process.stdout.write(junitXml(checked, unread));
  if (format === "github") process.stdout.write(githubAnnotations(checked, unread));
  if (inputs === 0) return;
  if (format === "json") writeJson(explanationOfAll(kept, gates));
  else if (format !== "junit") process.stdout.write(checkSummary(checked, unread, prediction));
  if (unread.length > 0) return;
  if (checked.length === 0) throw new RowlessError("usage", "nothing was checked: the input holds no plan");
  if (checked.every(({ skipped }) => skipped))
    throw new RowlessError("usage", "--min-native judged no plan: each reads no data, or has not finished", {
      hint: "give plans of queries that have run",
    });
  if (checked.some(({ faults }) => faults.length > 0)) process.exitCode = EXIT.failed;
}
