/** Delta's `DeltaInvariantChecker`: the list that it prints, and its place in a logged plan. */
import { operatorName, type PrintedConstraints } from "../../plan/foreign.ts";
import type { Plan } from "../../plan/operators.ts";
import { operatorsOf } from "../../plan/tree.ts";

/** NOT NULL on a top-level column. The column's path is a `Seq`, which prints under the name of its concrete class. */
const NOT_NULL = String.raw`NotNull\(\w+\(([^(),]+)\)\)`;
/** Delta 3 prints the constraint. Delta 4 prints an expression around it, whose other arguments are columns. */
const ITEM = new RegExp(
  String.raw`(?:${NOT_NULL}|checkdeltainvariant\([^(),]+, (?:[^(),]+, )?${NOT_NULL}(?:, [^(),]+)?\))(?:, |$)`,
  "y",
);

export function readCheckerList(args: string): PrintedConstraints {
  const list = args.replace(/^Input(?: \[\d+\])?: \[[^\]]*\],? /, "").replace(/^Arguments: /, "");
  if (!list.startsWith("[") || !list.endsWith("]") || /\.\.\. \d+ more fields?/.test(list)) return { kind: "cut-off" };
  const items = list.slice(1, -1);
  const columns: string[] = [];
  for (let at = 0; at < items.length; at = ITEM.lastIndex) {
    ITEM.lastIndex = at;
    const item = ITEM.exec(items);
    if (!item) return { kind: "other", from: items.slice(at) };
    columns.push(item[1] ?? item[2]);
  }
  return columns.length > 0 ? { kind: "not-null", columns } : { kind: "cut-off" };
}

/** A logged plan with the checker that Delta put on top of it. The checker runs in the same stages as the plan's root. */
export function underChecker(plan: Plan): Plan {
  if (plan.kind !== "Foreign" || operatorsOf(plan).some((node) => operatorName(node).includes("InvariantChecker")))
    return plan;
  const { line, gives, recorded } = plan;
  return {
    kind: "Foreign",
    name: "DeltaInvariantChecker",
    args: "",
    inputs: [plan],
    line,
    gives,
    takes: [gives],
    standing: "fallback",
    innerCount: 0,
    recorded: { stages: recorded?.stages },
    constraints: { kind: "cut-off" },
  };
}
