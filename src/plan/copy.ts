import { type Column, type Expr, twinOf } from "../expr/expr.ts";
import { transformExpr } from "../expr/tree.ts";
import type { PassThrough } from "./operator-table.ts";
import type { Plan, PlanOf } from "./operators.ts";
import { mapExprs, mapInputs, outputOf } from "./tree.ts";

/** The plan again, with a fresh id for every column. It gives those of `as` in place of their namesakes. */
export function copyPlan(plan: Plan, as: readonly Column[] = []): Plan {
  const given = as.length > 0 ? outputOf(plan) : [];
  const copies = new Map(given.flatMap(({ id, name }, i) => (name === as[i].name ? [[id, as[i]] as const] : [])));
  const fresh = (column: Column): Column => {
    const copy = copies.get(column.id) ?? twinOf(column);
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
      case "CteScan":
        return { ...node, columns: node.columns.map(fresh) };
      case "Project":
        return { ...node, items: node.items.map(freshItem) };
      case "Aggregate":
        return { ...node, groups: node.groups.map(freshItem), aggregations: node.aggregations.map(freshItem) };
      case "GroupingSets":
        return {
          ...node,
          groups: node.groups.map(freshItem),
          aggregations: node.aggregations.map(freshItem),
          setColumn: fresh(node.setColumn),
        };
      case "Explode":
        return { ...node, column: fresh(node.column) };
      case "Window":
        return { ...node, calls: node.calls.map(freshItem) };
      case "RowInvariantCheck":
      case "ColumnarCheck":
      case "ColumnarNotNullCheck":
        return {
          ...node,
          constraints: node.constraints.map((each) => ({ ...each, expr: freshExpr(each.expr) })),
        } as Plan;
      case "MaskFilter":
        return { ...node, address: fresh(node.address) };
      case "Take":
        return { ...node, address: fresh(node.address), columns: node.columns.map(fresh) };
      default:
        return node satisfies PassThrough | PlanOf<"Join" | "Apply" | "Write" | "Foreign">;
    }
  };
  return visit(plan);
}
