import { type Column, type Expr, newColumn } from "../../../plan/expr.ts";
import { transformExpr } from "../../../plan/expr-tree.ts";
import type { PassThrough } from "../../../plan/operator-table.ts";
import type { Plan, PlanOf } from "../../../plan/operators.ts";
import { mapExprs, mapInputs } from "../../../plan/tree.ts";

/** A bound SQL query again, with a fresh id for every column. */
export function copyQuery(plan: Plan): Plan {
  const copies = new Map<number, Column>();
  const fresh = (column: Column): Column => {
    const copy = copies.get(column.id) ?? newColumn(column.name, column.type);
    copies.set(column.id, copy);
    return copy;
  };
  const freshExpr = (expr: Expr): Expr => transformExpr(expr, (part) => (part.kind === "Column" ? fresh(part) : part));
  const freshItem = <Item extends { readonly column: Column }>(item: Item): Item => ({
    ...item,
    column: fresh(item.column),
  });
  const visit = (original: Plan): Plan => {
    const node = mapExprs(mapInputs(original, visit), freshExpr);
    switch (node.kind) {
      case "Scan":
      case "Values":
      case "Union":
        return { ...node, columns: node.columns.map(fresh) };
      case "Project":
        return { ...node, items: node.items.map(freshItem) };
      case "Aggregate":
        return { ...node, groups: node.groups.map(freshItem), aggregations: node.aggregations.map(freshItem) };
      case "MaskFilter":
        return { ...node, address: fresh(node.address) };
      case "Take":
        return { ...node, address: fresh(node.address), columns: node.columns.map(fresh) };
      default:
        return node satisfies PassThrough | PlanOf<"Join" | "Write" | "Foreign">;
    }
  };
  return visit(plan);
}
