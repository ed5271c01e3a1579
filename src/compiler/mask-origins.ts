/** Says where each mask that a plan derives comes from. */
import { clip } from "../common/source.ts";
import { printName } from "../expr/print-names.ts";
import { findExpr } from "../expr/tree.ts";
import { maskedKeysOf, splitRefine } from "../plan/analysis/derived-masks.ts";
import { describeExpr } from "../plan/analysis/moving.ts";
import { tablesReadBy } from "../plan/analysis/uses.ts";
import type { Plan, Scan } from "../plan/operators.ts";
import { operatorsOf } from "../plan/tree.ts";

const tablesIn = (plans: readonly Plan[]): string =>
  clip([...new Set(plans.flatMap(tablesReadBy).map(({ name }) => printName(name)))].join(", "));

export function maskOriginsOf(plan: Plan): string[] {
  const operators = operatorsOf(plan);
  const queries = operators.flatMap((node) => (node.kind === "Subquery" ? node.queries : []));
  const origin = ({ table }: Scan, source: string, tables: string): string =>
    `a mask on ${clip(printName(table.name))} is derived from ${source}${tables && `, which reads ${tables}`}`;
  const notes = operators.flatMap((node) => {
    if (node.kind === "Join" && node.masksByKeys) {
      const source = `the join on ${describeExpr(node.condition)}`;
      return maskedKeysOf(node).map(({ scan }) => origin(scan, source, tablesIn([node[node.build ?? "right"]])));
    }
    const derived = node.kind === "Scan" && splitRefine(node).derived;
    if (!derived) return [];
    const used = queries.filter(({ name }) =>
      findExpr(derived, (part) => part.kind === "InSubquery" && part.name === name),
    );
    return origin(node, describeExpr(derived), tablesIn(used.map((query) => query.plan)));
  });
  return [...new Set(notes)];
}
