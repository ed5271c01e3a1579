/** What a plan needs from beyond itself. */
import type { Expr } from "./expr.ts";
import { findExpr } from "./expr-tree.ts";
import { type MaskSet, setsOf } from "./masks.ts";
import type { Plan } from "./operators.ts";
import type { TableDefinition } from "./tables.ts";
import { exprsOf, operatorsOf } from "./tree.ts";

/** The parts of one kind in all of a plan's expressions. */
export function partsIn<Kind extends Expr["kind"]>(plan: Plan, kind: Kind): Extract<Expr, { kind: Kind }>[] {
  const found: Expr[] = [];
  const note = (part: Expr): boolean => {
    if (part.kind === kind) found.push(part);
    return false;
  };
  for (const node of operatorsOf(plan)) for (const expr of exprsOf(node)) findExpr(expr, note);
  return found as Extract<Expr, { kind: Kind }>[];
}

export const tablesReadBy = (plan: Plan): TableDefinition[] =>
  operatorsOf(plan).flatMap((node) => (node.kind === "Scan" || node.kind === "Take" ? node.table : []));

export const maskSetsIn = (plan: Plan): MaskSet[] =>
  operatorsOf(plan)
    .flatMap((node) => ((node.kind === "Scan" || node.kind === "MaskFilter") && node.mask) || [])
    .concat(partsIn(plan, "InMask").map(({ mask }) => mask))
    .flatMap(setsOf);

/** The tables that a nearest-neighbour search scans. */
export const tablesSearchedBy = (plan: Plan): TableDefinition[] =>
  operatorsOf(plan).flatMap((node) => (node.kind === "FlatKnn" && node.input.kind === "Scan" ? node.input.table : []));
