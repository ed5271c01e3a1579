/** The root causes of one plan's fallbacks, each with its name and its cost. */
import { counted, grouped } from "../../common/source.ts";
import { type Coverage, isExplained, type RootCause, rootCausesOf } from "../../optimizer/layout/coverage.ts";
import { operatorName } from "../../plan/foreign.ts";
import type { Plan } from "../../plan/operators.ts";
import { type CompiledPlan, planAsRun } from "../compiled.ts";
import { type Cost, rowsThrough, sumKnown, taskTimeOf } from "./cost.ts";

export interface PlanCause extends Cost {
  /** Equal for the causes that a report counts as one. */
  readonly key: string;
  readonly reason: string | null;
  /** Whether it has a reason, or calls a Python UDF. */
  readonly isExplained: boolean;
  /** The names of the operators at fault. */
  readonly names: readonly string[];
  /** What those operators call, worded to follow their names. */
  readonly functions: string;
  readonly subject: string;
  readonly remedy: string | null;
  readonly next: string | null;
  /** The one at fault comes first. */
  readonly operators: readonly Plan[];
}

export const percentOf = ({ native, eligible }: Coverage): number =>
  eligible === 0 ? 100 : Math.floor((100 * native) / eligible);

export const shareText = (coverage: Coverage): string =>
  `${grouped(coverage.native)} of ${counted(coverage.eligible, "operator")} native (${percentOf(coverage)}%)`;

const MAX_NAMES = 5;

function formatNameList(names: Iterable<string>): string {
  const all = [...new Set(names)];
  return all.slice(0, MAX_NAMES).join(", ") + (all.length > MAX_NAMES ? ` and ${all.length - MAX_NAMES} more` : "");
}

export const subjectOf = (names: Iterable<string>, functions: string): string => formatNameList(names) + functions;

export function calledFunctions({ diagnosis: { cause, udfs, calls } }: RootCause): string {
  if (udfs.length > 0) return ` for the Python UDF ${formatNameList(udfs)}`;
  return cause === null && calls.length > 0 ? ` with ${formatNameList(calls.map((name) => `${name}()`))}` : "";
}

function planCauseOf(roots: readonly RootCause[], key: string): PlanCause {
  const { cause: reason, remedy, next } = roots[0].diagnosis;
  const operators = roots.flatMap((root) => root.operators);
  const lowest = roots.map(({ diagnosis, operators: [first] }) => diagnosis.name ?? operatorName(first));
  const above = isExplained(roots[0].diagnosis) ? [] : roots.flatMap((root) => root.operators.slice(1));
  const names = [...new Set([...lowest, ...above.map(operatorName)])];
  const functions = calledFunctions(roots[0]);
  return {
    key,
    reason,
    isExplained: isExplained(roots[0].diagnosis),
    names,
    functions,
    subject: subjectOf(names, functions),
    remedy,
    next,
    operators,
    taskMilliseconds: taskTimeOf(operators),
    rows: sumKnown(roots.flatMap(({ transitions }) => transitions.map(rowsThrough))),
  };
}

export function causesInPlan(compiled: CompiledPlan): PlanCause[] {
  const groups = new Map<string, RootCause[]>();
  for (const root of rootCausesOf(planAsRun(compiled), compiled.profile)) {
    const { cause, name = operatorName(root.operators[0]), remedy, next } = root.diagnosis;
    const key = JSON.stringify([cause ?? name, calledFunctions(root), cause === null, remedy, next]);
    const group = groups.get(key) ?? [];
    group.push(root);
    groups.set(key, group);
  }
  return Array.from(groups, ([key, roots]) => planCauseOf(roots, key));
}
